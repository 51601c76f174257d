package e2etest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
)

// suite holds what outlives single tests.
var suite struct {
	sync.Mutex
	running, failed bool
	cleanups        []func()
}

// Main is the TestMain of a package that uses Shared.
func Main(m *testing.M) {
	suite.running = true
	code := m.Run()
	suite.Lock()
	suite.failed = suite.failed || code != 0
	cleanups := suite.cleanups
	suite.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	if code == 0 && (lasting{}).Failed() {
		code = 1
	}
	os.Exit(code)
}

// Shared makes a fixture that the first test to ask sets up, and that lasts
// until Main returns: folders, servers and workers made with setup's t.
//
//	var shop = e2etest.Shared(func(t testing.TB) *fixture { … })
func Shared[T any](setup func(t testing.TB) T) func(t testing.TB) T {
	var (
		once  sync.Once
		value T
		ready bool
	)
	return func(t testing.TB) T {
		t.Helper()
		if !suite.running {
			t.Fatal("e2etest.Shared needs func TestMain(m *testing.M) { e2etest.Main(m) }")
		}
		once.Do(func() { value, ready = setup(lasting{t}), true })
		if !ready {
			t.Fatal("the shared fixture could not be set up: see the first test that failed")
		}
		return value
	}
}

// lasting is a test as a shared fixture sees it. Only Fatal and Skip, which are
// for setup, reach the real one: it may have ended by the time of the others.
type lasting struct{ testing.TB }

func (lasting) Helper() {}

func (lasting) Context() context.Context { return context.Background() }

func (lasting) Cleanup(f func()) {
	suite.Lock()
	defer suite.Unlock()
	suite.cleanups = append(suite.cleanups, f)
}

func (l lasting) TempDir() string {
	dir, err := os.MkdirTemp("", "paraph-e2e-")
	Must(l, err)
	l.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (lasting) Failed() bool {
	suite.Lock()
	defer suite.Unlock()
	return suite.failed
}

func (lasting) Logf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func (l lasting) Errorf(format string, args ...any) {
	l.Logf("FAIL in a shared fixture: "+format, args...)
	suite.Lock()
	defer suite.Unlock()
	suite.failed = true
}
