package runs

import (
	"slices"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
)

// Otherwise the next equal call would not be made, and would get the last one's result.
func TestADeliveryOutlastsALostMessage(t *testing.T) {
	l := &Line{desk: newDesk("a"), delivered: []int{3}}
	l.compose(nil, false, nil)
	again := l.compose(nil, false, nil)
	if !slices.Equal(again.Delivered, []int{3}) {
		t.Fatalf("the message after a lost one delivers %v", again.Delivered)
	}
	l.take(record.New(record.KindVisit, again.Visit))
	if later := l.compose(nil, false, nil); len(later.Delivered) > 0 {
		t.Errorf("once that is on record, the next still delivers %v", later.Delivered)
	}
}
