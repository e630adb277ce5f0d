package main

import (
	"context"

	"github.com/orderfold/orderfold/adapters/rabbitmq"
)

type brokerFlags struct {
	AMQPURL  string `name:"amqp-url" placeholder:"URL" help:"RabbitMQ's URL. Without it, messages come only over HTTP."`
	Prefetch int    `default:"2000" help:"The most uncommitted messages to take from each queue."`
}

func (s *service) joinBroker(context.Context) (err error) {
	if s.AMQPURL == "" {
		return nil
	}
	s.consumer, err = rabbitmq.NewConsumer(rabbitmq.ConsumerConfig{URL: s.AMQPURL, Sources: s.sources(), Prefetch: s.Prefetch, OnTick: s.onTick, Logger: s.log})
	s.tasks.Add(func(ctx context.Context) error { return s.consumer.Run(ctx, s.writer) })
	return err
}
