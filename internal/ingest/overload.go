package ingest

import (
	"context"
	"errors"
	"time"
)

const (
	// maxQueueWait is how long Offer waits for room.
	maxQueueWait = 2 * time.Second
	// A writer is stuck once one group has been failing for failingAfter, which rides out a cut
	// connection, or has gone unanswered for stalledAfter.
	failingAfter = time.Second
	stalledAfter = 10 * time.Second
)

// The refusals of Offer.
var (
	ErrBusy  = errors.New("the writer's queue is full")
	ErrStuck = errors.New("the writer cannot commit to the database")
)

// A spell is a time in which commits go through. Its context ends when the writer gets stuck.
type spell struct {
	ctx context.Context
	end context.CancelFunc
}

func newSpell() *spell {
	ctx, end := context.WithCancel(context.Background())
	return &spell{ctx, end}
}

// Stuck reports that the writer has messages and cannot commit them. It keeps trying.
func (w *Writer) Stuck() bool { return w.spell.Load().ctx.Err() != nil }

// Offer is Submit for a sender that can try again. Instead of waiting out an overload or an outage it
// fails with ErrBusy, having queued nothing, or with ErrStuck, after which some items may yet be stored.
func (w *Writer) Offer(ctx context.Context, items ...Item) ([]Result, error) {
	spell := w.spell.Load()
	if spell.ctx.Err() != nil {
		return nil, ErrStuck
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	defer context.AfterFunc(spell.ctx, func() { refuse(ErrStuck) })()
	busy := time.AfterFunc(maxQueueWait, func() { refuse(ErrBusy) })
	defer busy.Stop()
	results, err := w.submit(ctx, items, func() { busy.Stop() })
	if errors.Is(err, context.Canceled) && !errors.Is(err, ErrStopped) {
		err = context.Cause(ctx)
	}
	return results, err
}

// watch times the oldest group that is under way. Call done once it has ended.
func (w *Writer) watch() (done func()) {
	spell := w.spell.Load()
	stalled := time.AfterFunc(stalledAfter, spell.end)
	return func() {
		if !stalled.Stop() || spell.ctx.Err() != nil {
			w.spell.Store(newSpell())
		}
	}
}

// failedSince is told of each failed attempt at a commit, and when the first one began.
func (w *Writer) failedSince(began time.Time) {
	if time.Since(began) > failingAfter {
		w.spell.Load().end()
	}
}
