package e2etest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddress returns a loopback address for a server that will start later. Its
// port is below those that the kernel hands out, so nothing takes it meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for tries := 0; ; tries++ {
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 12000+rand.IntN(20000)))
		if err == nil || tries == 100 {
			Must(t, err)
			Must(t, l.Close())
			return l.Addr().String()
		}
	}
}
