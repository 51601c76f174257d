package home

import (
	"context"
	"errors"
	"os"
	"syscall"
)

const portTries = 5

// tryHost becomes the host, unless another process has that job.
func (s *Seat) tryHost(ctx context.Context, choose func(context.Context) (ports, error)) (bool, error) {
	if locked, err := s.host.TryLock(); !locked {
		return false, err
	}
	if err := s.serve(ctx, choose); err != nil {
		release(s.host)
		return false, err
	}
	return true, nil
}

func (s *Seat) serve(ctx context.Context, choose func(context.Context) (ports, error)) error {
	p, err := choose(ctx)
	if err != nil {
		return err
	}
	info, stop, err := s.start(ctx, p)
	for try := 1; try < portTries && err != nil && ctx.Err() == nil; try++ {
		// A port may have been taken since it was chosen, if only for a moment,
		// as when two folders that prefer the same one start together.
		again, chooseErr := choose(ctx)
		if chooseErr != nil || again == p && !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
		p = again
		info, stop, err = s.start(ctx, p)
	}
	if err != nil {
		return err
	}
	info.PID = os.Getpid()
	if err = publish(s.options.Dir, info); err == nil {
		// Others hold this lock only for the instant it takes to test it.
		err = s.ready.Lock()
	}
	if err != nil {
		stop()
		return err
	}
	s.set(info, stop)
	return nil
}

// start calls Serve with a context that follows ctx only until Serve returns.
func (s *Seat) start(ctx context.Context, p ports) (Host, func(), error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	info, stop, err := s.options.Serve(life, p.server, p.ui)
	if err != nil {
		end()
		return Host{}, nil, err
	}
	return info, func() { stop(); end() }, nil
}
