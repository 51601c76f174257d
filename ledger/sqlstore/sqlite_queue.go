package sqlstore

import (
	"context"
	"slices"
	"sync"
)

// A job is one write that waits for its commit.
type job struct {
	ctx  context.Context
	d    durability
	work func(transaction) error
	done chan error // receives once
}

// A queue holds the jobs that arrive while a commit is under way.
type queue struct {
	mu   sync.Mutex
	jobs []*job
}

func (q *queue) add(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, j)
}

// durability is the strongest that a waiting job asks for.
func (q *queue) durability() durability {
	q.mu.Lock()
	defer q.mu.Unlock()
	return durability(slices.ContainsFunc(q.jobs, func(j *job) bool { return j.d == synced }))
}

// takeFor removes the jobs that a transaction of that durability can serve.
func (q *queue) takeFor(d durability) (jobs []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = slices.DeleteFunc(q.jobs, func(j *job) bool {
		served := d == synced || j.d == unsynced
		if served {
			jobs = append(jobs, j)
		}
		return served
	})
	return jobs
}

// withdraw reports whether j was still waiting, and so will never run.
func (q *queue) withdraw(j *job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.jobs, j)
	if i >= 0 {
		q.jobs = slices.Delete(q.jobs, i, i+1)
	}
	return i >= 0
}

// write queues work. Whichever caller gets the turn commits everything that is queued, in one
// transaction with one fsync; a lone caller does its own work, with no change of goroutine.
func (w *sqliteWriter) write(ctx context.Context, d durability, work func(transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{ctx, d, work, make(chan error, 1)}
	w.queue.add(j)
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		if w.queue.withdraw(j) {
			return ctx.Err()
		}
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
		if len(j.done) > 0 {
			break
		}
		// The others stay queued until the file is locked, so that each can give up on its own.
		if err := w.begin(ctx, w.queue.durability()); err != nil {
			w.queue.withdraw(j)
			return err
		}
		w.commitGroup(w.queue.takeFor(w.mode))
	}
	return <-j.done
}

// commitGroup runs jobs in the open transaction and answers each of them.
// Failures are rare, so rather than pay for savepoints, a group that fails runs again one by one.
func (w *sqliteWriter) commitGroup(jobs []*job) {
	err := w.finish(jobs)
	for _, j := range jobs {
		if err == nil || len(jobs) == 1 {
			j.done <- err
		} else if err := w.begin(j.ctx, j.d); err != nil {
			j.done <- err
		} else {
			j.done <- w.finish([]*job{j})
		}
	}
}
