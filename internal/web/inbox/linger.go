package inbox

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A decision may end the run, and with it the command that hosts the inbox. So an inbox that is opened by link
// stays until the page that is open has asked once more, and been told the end and that the inbox is closing.
const (
	lingerWait    = 3 * time.Second
	closingHeader = "Paraph-Closing"
)

type linger struct {
	// seen is when a page last showed that it will ask again.
	seen    atomic.Pointer[time.Time]
	closing atomic.Bool
}

func (l *linger) expect() { l.seen.Store(new(time.Now())) }

// around serves a page, and notes what that tells of the browser.
func (l *linger) around(w http.ResponseWriter, r *http.Request, serve func()) {
	poll, closing := r.Header.Get(versionHeader) != "", l.closing.Load()
	if closing {
		w.Header().Set(closingHeader, "true")
	}
	if r.Method == http.MethodPost {
		l.expect()
	}
	serve()
	if poll && closing {
		l.seen.Store(nil)
	} else if poll || r.Method == http.MethodPost {
		l.expect()
	}
}

func (l *linger) wait() {
	l.closing.Store(true)
	for end := time.Now().Add(lingerWait); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if since := l.seen.Load(); since == nil || time.Since(*since) > lingerWait {
			return
		}
	}
}
