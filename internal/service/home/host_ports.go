package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"
)

// portWait allows for a dying process that loses its locks before its sockets.
const portWait = time.Second

// ErrPort means that a port which had to be used is taken.
var ErrPort = errors.New("cannot use port")

type ports struct{ server, ui int }

// firstPorts chooses for a process that hosts without having been a guest.
func (s *Seat) firstPorts(ctx context.Context) (ports, error) {
	alone, err := s.alone()
	if err != nil {
		return ports{}, err
	}
	if !alone {
		// We beat the last host's guests to it, and they expect its address.
		// If that cannot be had, they find out for themselves.
		if last, err := read(s.options.Dir); err == nil {
			if p, err := s.inherit(ctx, last); err == nil {
				return p, nil
			}
		}
	}
	p := ports{s.options.Port, s.options.UIPort}
	if p.server, err = prefer(p.server, s.options.Exact); err == nil {
		p.ui, err = prefer(p.ui, s.options.ExactUI)
	}
	return p, err
}

func prefer(port int, exact bool) (int, error) {
	switch err := probe(port); {
	case err == nil:
		return port, nil
	case exact:
		return 0, fmt.Errorf("%w; choose another, or 0 for a free one", err)
	}
	return 0, nil
}

// inherit waits for the last host's ports. Clients depend on the server's, but
// the UI had better move than bring everything down.
func (s *Seat) inherit(ctx context.Context, last Host) (ports, error) {
	p := ports{portOf("//" + last.Address), cmp.Or(portOf(last.UI), s.options.UIPort)}
	ctx, cancel := context.WithTimeout(ctx, portWait)
	defer cancel()
	_ = poll(ctx, retryEvery, func() (bool, error) { return probe(p.server) == nil && probe(p.ui) == nil, nil })
	if probe(p.ui) != nil {
		p.ui = 0
	}
	return p, probe(p.server)
}

func probe(port int) error {
	if port == 0 {
		return nil
	}
	l, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("%w %d: %w", ErrPort, port, err)
	}
	return l.Close()
}

// portOf returns a URL's port, or zero if it has none.
func portOf(rawURL string) int {
	u, err := url.Parse(rawURL)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(u.Port())
	return port
}
