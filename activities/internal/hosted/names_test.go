package hosted

import (
	"strings"
	"testing"
)

func TestNamesFitAndComeBack(t *testing.T) {
	long := strings.Repeat("x", 70)
	all := []string{"fs.read", "fs/read", "fs__read", long + "a", long + "b", "é"}
	n := newNames(notInName, all)
	for _, name := range all {
		if wire := n.spelt(name); !n.fits(wire) || n.meant(wire) != name {
			t.Errorf("%s is sent as %s and read as %s", name, wire, n.meant(wire))
		}
	}
	for _, invented := range []string{"", "fs read"} {
		if wire := n.spelt(invented); !n.fits(wire) || n.meant(wire) != wire {
			t.Errorf("%q is sent as %q", invented, wire)
		}
	}
}
