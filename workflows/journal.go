package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// A batch stays well inside one payload, with the requests that it repeats.
const (
	batchBytes   = 256 << 10
	batchRecords = 1000
)

// journal numbers records and tracks which of them the ledger is known to have.
// Every batch starts at the first that it may lack, so batches can overlap or
// overtake each other, but never leave a gap.
type journal struct {
	head   wire.Head
	unsent []record.Record
	size   int
	// riding is the length that the chain reaches with the batch that a flight carries.
	riding int64
}

func (j *journal) next() int64 { return j.head.Next + int64(len(j.unsent)) }

func (j *journal) add(r record.Record, at time.Time) {
	r.Time = at
	j.unsent, j.size = append(j.unsent, r), j.size+len(r.Data)
}

// heavy reports whether records should be written before the run goes on.
func (j *journal) heavy() bool {
	return len(j.unsent) > batchRecords || j.size > batchBytes
}

// behind reports whether some record is neither in the ledger nor on its way there.
func (j *journal) behind() bool { return j.next() > max(j.head.Next, j.riding) }

func (j *journal) acknowledge(head wire.Head) {
	if n := head.Next - j.head.Next; n > 0 && n <= int64(len(j.unsent)) {
		for _, e := range j.unsent[:n] {
			j.size -= len(e.Data)
		}
		j.head, j.unsent = head, j.unsent[n:]
	}
}

// fitting counts the first records that make up one batch.
func (j *journal) fitting() int {
	n, size := min(len(j.unsent), batchRecords), 0
	for i, e := range j.unsent[:n] {
		if size += len(e.Data); size > batchBytes && i > 0 {
			return i
		}
	}
	return n
}

// batch is the first n unsent records, with the present state of the requests that they touch.
func (d *driver) batch(n int) wire.Batch {
	b := wire.Batch{After: d.journal.head, Records: d.journal.unsent[:n], Status: record.Running}
	// Only the seal gives a run its last status.
	if n == len(d.journal.unsent) && d.Result == nil {
		b.Status = d.Machine.Status()
	}
	var touched []string
	for _, e := range b.Records {
		id := e.Request()
		if id == "" || slices.Contains(touched, id) {
			continue
		}
		touched = append(touched, id)
		if r, err := d.Machine.Request(id); err == nil {
			b.Open = append(b.Open, r.Request)
		} else {
			b.Closed = append(b.Closed, id)
		}
	}
	return b
}

// flush writes one batch.
func (d *driver) flush() error {
	job := wire.Job{Batch: d.batch(d.journal.fitting())}
	d.describe()
	var done wire.Done
	if err := workflow.ExecuteActivity(withOptions(d.ctx, "write records"), wire.RecordActivity, job).Get(d.ctx, &done); err != nil {
		return final(err)
	}
	d.acknowledge(done)
	return nil
}

func (d *driver) acknowledge(done wire.Done) {
	d.journal.acknowledge(done.Head)
	d.announces = done.Notify
}
