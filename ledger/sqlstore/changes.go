package sqlstore

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// watchers are those in this process who wait for runs to change.
type watchers struct {
	mu    sync.Mutex
	byRun map[string][]chan struct{}
	// joined receives when there is a new watcher.
	joined chan struct{}
	// The database is followed from the first watcher until the store closes.
	first     sync.Once
	stop      context.CancelFunc
	following sync.WaitGroup
}

func (s *store) Changes(ctx context.Context, run string) <-chan struct{} {
	w, changed := &s.watchers, make(chan struct{}, 1)
	w.first.Do(func() {
		var open context.Context
		open, w.stop = context.WithCancel(context.Background())
		w.following.Go(func() { s.db.follow(open, w) })
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byRun[run] = append(w.byRun[run], changed)
	ring(w.joined)
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byRun[run] = slices.DeleteFunc(w.byRun[run], func(c chan struct{}) bool { return c == changed }); len(w.byRun[run]) == 0 {
			delete(w.byRun, run)
		}
	})
	return changed
}

func ring(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (w *watchers) runs() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byRun))
}

func (w *watchers) wake(runs ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, run := range runs {
		for _, changed := range w.byRun[run] {
			ring(changed)
		}
	}
}

func (w *watchers) close() {
	w.first.Do(func() { w.stop = func() {} })
	w.stop()
	w.following.Wait()
}

// change is commit for work that creates a run or extends its chain.
func change[T any](ctx context.Context, s *store, run string, work func(transaction) (T, error)) (T, error) {
	defer s.watchers.wake(run) // even an error may hide a commit
	return commit(ctx, s.db, func(tx transaction) (T, error) {
		result, err := work(tx)
		if err == nil && s.dialect.notify != "" {
			tx.exec(s.dialect.notify, run)
		}
		return result, err
	})
}
