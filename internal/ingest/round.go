package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/orderfold/orderfold/eventstore"
)

// A round is a group on its way through the lanes.
type round struct {
	group    []submission
	lanes    [eventstore.Lanes]lane
	laneOf   []int
	observed func([]Result)
	// whole is set if the first lane has all the items, whatever their streams.
	whole bool
	// laneEnded gets a value for each lane that had work.
	laneEnded chan struct{}
}

// start has the lanes commit a group, each once it has done with the round before, if there is one.
func (w *Writer) start(ctx context.Context, group []submission, before *round) *round {
	items := make([]Item, len(group))
	for i := range group {
		items[i] = group[i].item
	}
	r := &round{group: group, observed: w.options.Observer.Committing(items), laneEnded: make(chan struct{}, eventstore.Lanes)}
	r.lanes, r.laneOf, r.whole = split(items)
	for i := range r.lanes {
		l := &r.lanes[i]
		l.ended = make(chan struct{})
		ahead := r.ahead(i, before)
		go func() {
			defer close(l.ended)
			for _, earlier := range ahead {
				<-earlier.ended
				// A stream's later message must not be stored without its earlier one.
				l.err = cmp.Or(l.err, earlier.err)
			}
			if len(l.items) == 0 {
				return
			}
			if l.err == nil {
				l.err = w.commitLane(ctx, l)
			}
			r.laneEnded <- struct{}{}
		}()
	}
	return r
}

// ahead lists those lanes of the round before that may share a stream with lane n.
func (r *round) ahead(n int, before *round) (lanes []*lane) {
	if before == nil {
		return nil
	}
	for i := range before.lanes {
		if i == n || r.whole || before.whole {
			lanes = append(lanes, &before.lanes[i])
		}
	}
	return lanes
}

// wait gives the results of all the items or, with an error, of some leading ones.
func (r *round) wait() (results []Result, err error) {
	for i := range r.lanes {
		<-r.lanes[i].ended
		err = cmp.Or(err, r.lanes[i].err)
	}
	results = join(r.lanes, r.laneOf)
	r.observed(results)
	return results, err
}

// commitLane retries for as long as it takes. Retrying after a lost answer is safe: what was committed
// comes back as duplicates.
func (w *Writer) commitLane(ctx context.Context, l *lane) error {
	failed, done := w.progress.watch()
	defer done()
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 2 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		committed, err := w.ledger.Commit(ctx, l.items[len(l.results):])
		l.results = append(l.results, committed...)
		if errors.Is(err, eventstore.ErrOlderRules) || errors.Is(err, eventstore.ErrNewerSchema) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, pause time.Duration) {
		failed()
		w.options.Observer.Retrying()
		w.options.Log.Warn("could not commit; the messages wait", "messages", len(l.items)-len(l.results), "retryIn", pause.Round(time.Millisecond), "error", err)
	}))
	return err
}
