package hosted

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/activities/model"
)

func TestNamesFitAndComeBack(t *testing.T) {
	long := strings.Repeat("x", 70)
	tools := []model.Tool{{Name: "fs.read"}, {Name: "fs/read"}, {Name: "fs__read"}, {Name: long + "a"}, {Name: long + "b"}, {Name: "é"}}
	names := NewNames(tools)
	for _, tool := range tools {
		if wire := names.Wire(tool.Name); !fits(wire) || names.Real(wire) != tool.Name {
			t.Errorf("%s is sent as %s and read as %s", tool.Name, wire, names.Real(wire))
		}
	}
	for _, invented := range []string{"", "fs read"} {
		if wire := names.Wire(invented); !fits(wire) || names.Real(wire) != wire {
			t.Errorf("%q is sent as %q", invented, wire)
		}
	}
}
