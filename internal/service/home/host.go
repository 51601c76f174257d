package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Among the processes that share a home, one is elected to run the server, and hands that job on when it leaves.
//
// All state is in three file locks, which the system frees when a process dies:
//
//   - host.lock is held by the host from before it starts until after it stops;
//   - ready.lock is held by the host only while it takes new guests, and
//     host.json is believed only then;
//   - guests.lock is shared by every process that relies on the host's address.

const (
	hostLock   = "host.lock"
	readyLock  = "ready.lock"
	guestsLock = "guests.lock"

	retryEvery = 5 * time.Millisecond
	watchEvery = 25 * time.Millisecond
	// linger is how long a host that is closing waits for its guests.
	linger = 2 * time.Second
	// headStart is how long a reluctant guest leaves the job to others.
	headStart = 10 * watchEvery
)

// JoinOptions says where to meet, and how to host if it comes to that.
type JoinOptions struct {
	// Dir is the shared folder. It is created if need be.
	Dir string
	// Port and UIPort are preferred: a taken or zero one gives a free one.
	// They do not apply where other processes already rely on an address.
	Port, UIPort int
	// Exact and ExactUI make it an error for that port to be taken.
	Exact, ExactUI bool
	// Accept, if set, can refuse a host: the first one, or any that takes over.
	Accept func(Host) error
	// Reluctant, if set, says whether to give the other guests a head start
	// when that host leaves.
	Reluctant func(Host) bool
	// Serve starts the server on loopback, where port zero means any free one,
	// and returns once it answers. It may be called much later, from another
	// goroutine. Its context ends if the start is abandoned, or else after stop
	// has returned. PID is filled in for it.
	Serve func(ctx context.Context, port, uiPort int) (info Host, stop func(), err error)
}

// A Seat is one process's part, as host or as guest.
type Seat struct {
	options             JoinOptions
	host, ready, guests *flock.Flock

	failed   chan error
	unwatch  context.CancelFunc
	watching sync.WaitGroup
	closing  sync.Once

	mu   sync.Mutex
	info Host
	stop func() // set exactly while hosting
}

// Join joins the live host or, if there is none, becomes it. It waits for a host
// that is starting or stopping. The context bounds only this call: until Close,
// a guest stands ready to take over on the same ports.
func Join(ctx context.Context, o JoinOptions) (*Seat, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	s := &Seat{
		options: o,
		host:    flock.New(filepath.Join(o.Dir, hostLock)),
		ready:   flock.New(filepath.Join(o.Dir, readyLock)),
		guests:  flock.New(filepath.Join(o.Dir, guestsLock)),
		failed:  make(chan error, 1),
		unwatch: func() {},
	}
	if o.Accept == nil {
		s.options.Accept = func(Host) error { return nil }
	}
	err := poll(ctx, retryEvery, func() (bool, error) {
		if joined, err := s.tryGuest(ctx); joined || err != nil {
			return joined, err
		}
		return s.tryHost(ctx, s.firstPorts)
	})
	if errors.Is(err, errGaveUp) {
		err = fmt.Errorf("%s: %w: %w", o.Dir, err, context.Cause(ctx))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Info describes the current host. Its address never changes.
func (s *Seat) Info() Host {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info
}

// Hosting reports whether this process is the host now.
func (s *Seat) Hosting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop != nil
}

// Failed delivers one error if the host left and its address could not be kept,
// or Accept refused the next host. The session is then of no further use, and should be closed.
func (s *Seat) Failed() <-chan error { return s.failed }

// Close leaves. A host first turns newcomers away and gives its guests two
// seconds to finish; then it stops, and any that remain take over.
func (s *Seat) Close() {
	s.closing.Do(func() {
		s.unwatch()
		s.watching.Wait()
		release(s.guests)
		if !s.Hosting() {
			return
		}
		release(s.ready)
		ctx, cancel := context.WithTimeout(context.Background(), linger)
		defer cancel()
		_ = poll(ctx, retryEvery, s.alone) // whatever the outcome, it is time to stop
		s.stop()
		s.set(s.Info(), nil)
		release(s.host)
	})
}

func (s *Seat) set(info Host, stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info, s.stop = info, stop
}

// alone reports whether no process is a guest.
func (s *Seat) alone() (bool, error) {
	defer release(s.guests)
	return s.guests.TryLock()
}

// release drops a lock if it is held. Unlocking an open file does not fail in
// practice, and the lock ends with the process in any case.
func release(lock *flock.Flock) { _ = lock.Unlock() }

var errGaveUp = errors.New("gave up waiting for another process to start or stop hosting")

// poll calls try until it reports true or fails.
func poll(ctx context.Context, every time.Duration, try func() (bool, error)) error {
	tick := time.NewTicker(every)
	defer tick.Stop()
	for ctx.Err() == nil {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-tick.C:
		}
	}
	return errGaveUp
}
