package sqlstore

import (
	"context"
	"time"
)

const (
	changesChannel = "paraph_changes"
	// A connection that is silent this long may be dead, or the writer a release that sends no notices.
	listenSilence = 10 * time.Second
	listenRetry   = 250 * time.Millisecond
)

// follow passes on the server's notices. Those sent while it was not listening are
// gone, so it wakes everyone each time that it begins to listen, or fails to.
func (p *postgres) follow(ctx context.Context, w *watchers) {
	for {
		p.listen(ctx, w)
		w.wake(w.runs()...)
		select {
		case <-ctx.Done():
			return
		case <-time.After(listenRetry):
		}
	}
}

// listen returns when its connection fails. The watchers' own reads report why.
func (p *postgres) listen(ctx context.Context, w *watchers) {
	pooled, err := p.pool.Acquire(ctx)
	if err != nil {
		return
	}
	conn := pooled.Hijack() // or a pool of one would have none left
	defer func() { _ = conn.Close(ctx) }()
	for ctx.Err() == nil && !conn.IsClosed() {
		asking, cancel := context.WithTimeout(ctx, connectTimeout)
		_, err := conn.Exec(asking, `LISTEN `+changesChannel)
		if cancel(); err != nil {
			return
		}
		w.wake(w.runs()...)
		for heard := true; heard; {
			waiting, cancel := context.WithTimeout(ctx, listenSilence)
			notice, err := conn.WaitForNotification(waiting)
			cancel()
			if heard = err == nil; heard {
				w.wake(notice.Payload)
			}
		}
	}
}
