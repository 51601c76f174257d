//go:build !unix

package gateway

import (
	"os"
	"time"
)

// listening tells a client that has closed our input, and waits for us to end, from one that has died: that closes our output too.
func listening(out *os.File) bool {
	time.Sleep(50 * time.Millisecond)
	_, err := out.WriteString("\n")
	return err == nil
}
