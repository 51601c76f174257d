package home

import (
	"context"
	"fmt"
	"maps"
	"time"
)

// tryGuest joins the live host, if there is one.
func (s *Seat) tryGuest(ctx context.Context) (bool, error) {
	if ready, err := isReady(s.options.Dir); !ready {
		return false, err
	}
	if locked, err := s.guests.TryRLock(); !locked {
		return false, err
	}
	// Look again now that we are counted: a host that is still ready has yet
	// to look for guests, and so will see us.
	info, ok, err := live(s.options.Dir)
	if ok {
		err = s.options.Accept(info)
	}
	if !ok || err != nil {
		release(s.guests)
		return false, err
	}
	s.set(info, nil)
	ctx, s.unwatch = context.WithCancel(context.WithoutCancel(ctx))
	s.watching.Go(func() { s.watch(ctx) })
	return true, nil
}

// watch follows the host until this process replaces it or leaves.
func (s *Seat) watch(ctx context.Context) {
	defer release(s.guests)
	address := s.Info().Address
	seen := time.Now()
	err := poll(ctx, watchEvery, func() (bool, error) {
		info, ok, err := live(s.options.Dir)
		switch {
		case err != nil:
			return false, err
		case !ok && s.options.Reluctant != nil && s.options.Reluctant(s.Info()) && !s.waited(&seen):
			return false, nil
		case !ok:
			return s.tryHost(ctx, func(ctx context.Context) (ports, error) { return s.inherit(ctx, s.Info()) })
		case info.Address != address:
			return false, fmt.Errorf("process %d now hosts at %s instead", info.PID, info.Address)
		case !maps.Equal(info.Settings, s.Info().Settings):
			if err := s.options.Accept(info); err != nil {
				return false, err
			}
		}
		seen = time.Now()
		s.set(info, nil)
		return false, nil
	})
	if err != nil && ctx.Err() == nil {
		s.failed <- fmt.Errorf("the process that served %s has gone, and this one could not take over (run the command again): %w", address, err)
	}
}

// waited reports whether the others have had their head start, which begins
// once the last host has finished stopping.
func (s *Seat) waited(seen *time.Time) bool {
	free, err := s.host.TryRLock()
	release(s.host)
	if !free && err == nil {
		*seen = time.Now()
	}
	return time.Since(*seen) > headStart
}
