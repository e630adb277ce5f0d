package ingest

import (
	"slices"
	"testing"
)

func TestALaneFollowsEveryLaneThatMayShareItsStreams(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ whole, wholeBefore, both bool }{{false, false, false}, {true, false, true}, {false, true, true}} {
		r, before := &round{whole: c.whole}, &round{whole: c.wholeBefore}
		for n := range r.lanes {
			ahead := r.ahead(n, before)
			if !slices.Contains(ahead, &before.lanes[n]) || slices.Contains(ahead, &before.lanes[1-n]) != c.both {
				t.Errorf("%+v: lane %d follows %d lanes", c, n, len(ahead))
			}
		}
	}
}
