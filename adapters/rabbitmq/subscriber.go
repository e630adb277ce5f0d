package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	wamqp "github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"
)

// DefaultPrefetch lets two busy queues fill one of the writer's batches while another commits. A larger
// one costs memory and gains nothing.
const DefaultPrefetch = 2000

const (
	defaultDrainTimeout = 20 * time.Second
	rebindInterval      = 30 * time.Second
	// handoverBuffer spares a goroutine switch for each message.
	handoverBuffer = 64
)

var (
	errNotConnected = errors.New("not connected")
	errClosed       = errors.New("closed")
)

// subscriber is a message.Subscriber whose topics are the sources'
// destinations. Unlike watermill-amqp's, it hands messages on in order without
// waiting for their acks, up to the prefetch count, and gives them no context.
// A Nack sends that message and all after it back to the queue, which keeps
// their order.
type subscriber struct {
	subscriptions []*subscription
	closed        context.Context
	close         context.CancelFunc
	running       sync.WaitGroup
}

var _ message.Subscriber = (*subscriber)(nil)

func newSubscriber(config ConsumerConfig) (*subscriber, error) {
	connection, err := connectionConfig(config.URL)
	switch {
	case err != nil:
		return nil, err
	case len(config.Sources) == 0:
		return nil, errors.New("there are no sources to consume")
	case config.Prefetch < 0 || config.Prefetch > math.MaxUint16:
		return nil, fmt.Errorf("prefetch is %d, and must be from 1 to %d", config.Prefetch, math.MaxUint16)
	}
	s := &subscriber{}
	taken := map[string]bool{}
	for _, source := range config.Sources {
		if err := source.check(); err != nil {
			return nil, fmt.Errorf("source %q: %w", source.Destination, err)
		}
		for _, name := range []string{"destination " + source.Destination, "queue " + source.QueueName(), "queue " + source.deadLetterQueue()} {
			if taken[name] {
				return nil, fmt.Errorf("two sources have the %s", name)
			}
			taken[name] = true
		}
		sub := &subscription{
			source:       source,
			logger:       cmp.Or(config.Logger, slog.Default()).With("destination", source.Destination),
			drainTimeout: cmp.Or(config.DrainTimeout, defaultDrainTimeout),
			rebindEvery:  rebindInterval,
		}
		sub.live, sub.dead = source.queueConfigs(connection, cmp.Or(config.Prefetch, DefaultPrefetch))
		sub.setFault(errNotConnected)
		s.subscriptions = append(s.subscriptions, sub)
	}
	s.closed, s.close = context.WithCancel(context.Background())
	return s, nil
}

// Subscribe returns at once, and connects and reconnects in the background.
// When ctx ends, it waits for the messages it has handed on to be acked or
// nacked, and then closes the channel.
func (s *subscriber) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	if s.closed.Err() != nil {
		return nil, fmt.Errorf("the subscriber is %w", errClosed)
	}
	for _, sub := range s.subscriptions {
		if sub.source.Destination != topic {
			continue
		}
		out := make(chan *message.Message, handoverBuffer)
		s.running.Go(func() {
			defer close(out)
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(s.closed, cancel)()
			sub.run(ctx, out)
		})
		return out, nil
	}
	return nil, fmt.Errorf("no source has the destination %q", topic)
}

// Close ends every subscription as its context would, and waits for them.
func (s *subscriber) Close() error {
	s.close()
	s.running.Wait()
	return nil
}

// A subscription consumes one source's two queues on a connection of its own,
// so that trouble with one upstream holds up no other.
type subscription struct {
	source       Source
	live, dead   wamqp.Config
	logger       *slog.Logger
	drainTimeout time.Duration
	rebindEvery  time.Duration
	fault        atomic.Pointer[error]      // why it is not consuming
	conn         atomic.Pointer[connection] // the newest session's
}

func (s *subscription) setFault(err error) { s.fault.Store(&err) }

func (s *subscription) run(ctx context.Context, out chan<- *message.Message) {
	defer s.setFault(errClosed)
	policy := s.live.Connection.Reconnect
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     policy.BackoffInitialInterval,
		RandomizationFactor: policy.BackoffRandomizationFactor,
		Multiplier:          policy.BackoffMultiplier,
		MaxInterval:         policy.BackoffMaxInterval,
	}
	for {
		began := time.Now()
		err := s.session(ctx, out)
		if ctx.Err() != nil {
			if errors.Is(err, errDrainTimeout) {
				s.logger.Warn("stopped before every message was committed; RabbitMQ will deliver those again")
			}
			return
		}
		s.setFault(err)
		if time.Since(began) > policy.BackoffMaxInterval {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		s.logger.Warn("not consuming from RabbitMQ", "error", err, "retryIn", pause.Round(time.Millisecond).String())
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// session consumes for the life of one connection. Any fault ends it whole:
// the broker takes back what is unacknowledged, and the next one declares
// whatever has gone missing.
func (s *subscription) session(ctx context.Context, out chan<- *message.Message) error {
	conn, err := dial(ctx, s.live.Connection, "orderfold consumer of "+s.source.Destination)
	if err != nil {
		return err
	}
	defer conn.close()
	s.conn.Store(conn)

	var adopted bool
	err = conn.briefly(ctx, func() (err error) {
		adopted, err = s.declare(conn)
		return err
	})
	takesTurns := adopted && s.source.SingleActive
	if err == nil && takesTurns {
		err = s.awaitTurn(ctx, conn)
	}
	if err != nil {
		return err
	}
	var live, dead *pipeline
	err = conn.briefly(ctx, func() (err error) {
		if live, err = openPipeline(conn, s.source, s.live); err == nil && takesTurns {
			err = s.checkAlone(conn)
		}
		if err != nil {
			return err
		}
		dead, err = openPipeline(conn, s.source, s.dead)
		return err
	})
	if err != nil {
		return err
	}
	s.setFault(nil)
	s.logger.Info("consuming from RabbitMQ", "queue", s.source.QueueName())

	// From here on, the end of ctx begins a drain and must not cut the connection.
	draining, endDrain := context.WithCancelCause(context.WithoutCancel(ctx))
	defer endDrain(nil)
	defer context.AfterFunc(ctx, func() {
		s.setFault(errClosed)
		time.AfterFunc(s.drainTimeout, func() { endDrain(errDrainTimeout) })
	})()
	return conn.during(draining, func() error {
		group, healthy := errgroup.WithContext(draining)
		for _, p := range []*pipeline{live, dead} {
			group.Go(func() error { return p.deliver(healthy, ctx.Done(), out) })
			group.Go(func() error { return p.acknowledge(healthy, ctx.Done()) })
		}
		group.Go(func() error { return s.keepBound(healthy, ctx.Done(), conn) })
		return group.Wait()
	})
}

// declare reports whether the source's queue was there with other arguments.
func (s *subscription) declare(conn *connection) (adopted bool, err error) {
	topic := s.source.Destination
	if _, err := conn.ensureQueue(topic, s.dead, s.logger); err != nil {
		return false, err
	}
	if adopted, err = conn.ensureQueue(topic, s.live, s.logger); err != nil {
		return false, err
	}
	if err := conn.ensureExchange(s.live.Exchange.GenerateName(topic), s.live); err != nil {
		return false, err
	}
	return adopted, conn.bind(s.source)
}

// keepBound renews the bindings. They vanish when an upstream deletes its
// exchange to declare it anew, and the broker tells no consumer.
func (s *subscription) keepBound(ctx context.Context, stop <-chan struct{}, conn *connection) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-stop:
			return nil
		case <-time.After(s.rebindEvery):
			if err := conn.briefly(ctx, func() error { return conn.bind(s.source) }); err != nil {
				return err
			}
		}
	}
}
