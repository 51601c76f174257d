package narrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// A Receiver is a model or a tool, with what it had of the masked values in a part. A page
// may restore only the values that the receiver had, and must say so of any that it leaves masked.
type Receiver struct {
	// Had and Lacked begin the sentences that list the values that it had, and those that it did not. Either may be empty.
	Had, Lacked string
	// Masked reports whether it had only the placeholder.
	Masked func(name string) bool
}

func opensForAll(kind string) bool { return kind == placeholder.Large || kind == placeholder.Literal }

// modelGets describes a model that has these kinds of value restored.
func modelGets(kinds ...string) *Receiver {
	return &Receiver{
		Had: "The model got the real value of", Lacked: "The model got only the placeholder for",
		Masked: func(name string) bool {
			return !opensForAll(placeholder.Kind(name)) && !slices.Contains(kinds, placeholder.Kind(name))
		},
	}
}

var (
	inPrompt     = modelGets(placeholder.NoLog)
	inResult     = modelGets()
	inAttachment = modelGets(placeholder.NoLog, placeholder.File)
	// A record does not say whether a model wrote a placeholder, or a value that was then masked. Nothing but a noLog reply is restored.
	fromModel = &Receiver{Masked: inPrompt.Masked}
)

// toolGot describes a tool by what a worker recorded as kept from it.
func toolGot(tool string, kept []string) *Receiver {
	return &Receiver{
		Had: tool + " got the real value of", Lacked: tool + " got only the placeholder for",
		Masked: func(name string) bool {
			return slices.Contains(kept, name) || slices.Contains(kept, placeholder.Kind(name))
		},
	}
}

// ToolGets describes a tool by the pinned graph, for a call of which no worker has said what it sent.
func ToolGets(def *graph.Definition, node, tool string) *Receiver {
	def = cmp.Or(cmp.Or(def, new(graph.Definition)).GraphAt(node), new(graph.Definition))
	reveal := def.PolicyOf(tool).Reveal
	return &Receiver{
		Lacked: "By the graph's reveal, " + tool + " gets only the placeholder for",
		Masked: func(name string) bool {
			switch kind := placeholder.Kind(name); {
			case reveal == nil || opensForAll(kind):
				return false
			case kind == placeholder.NoLog || kind == placeholder.Hidden || redact.IsSecret(kind):
				return len(reveal) == 0
			}
			return !slices.Contains(reveal, "personal")
		},
	}
}

// namedValues is how many placeholders one sentence lists.
const namedValues = 6

// Says tells, of the placeholders left in a text as it is shown, which the receiver had the values of and which not.
func (r *Receiver) Says(shown string) string {
	var had, lacked, sentences []string
	seen := map[string]bool{}
	for _, name := range placeholder.All(shown) {
		switch kind := placeholder.Kind(name); {
		case seen[name] || opensForAll(kind):
		case !r.Masked(name):
			had = append(had, name)
		case kind != placeholder.File || r != inResult: // whether a model is shown a tool's file is not in the record
			lacked = append(lacked, name)
		}
		seen[name] = true
	}
	say := func(start string, names []string) {
		if more := len(names) - namedValues; more > 0 {
			names = append(names[:namedValues], "and "+Counted(more, "other"))
		}
		if start != "" && len(names) > 0 {
			sentences = append(sentences, start+" "+strings.Join(names, ", ")+".")
		}
	}
	say(r.Lacked, lacked)
	say(r.Had, had)
	return strings.Join(sentences, " ")
}
