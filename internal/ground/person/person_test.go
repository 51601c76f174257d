package person

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesAreFoundAcrossWindows(t *testing.T) {
	for filler := 480; filler < 520; filler++ {
		text := strings.Repeat("the ", filler) + "note from Marta Okonkwo is here"
		if got, start := Find(text), strings.Index(text, "Marta"); !slices.Equal(got, []Span{{start, start + len("Marta Okonkwo")}}) {
			t.Fatalf("after %d words: %v", filler, got)
		}
	}
}

func TestParts(t *testing.T) {
	if got, want := slices.Collect(Parts("Dr. Anne-Marie J. van O'Neill, Иван")), []string{"Anne", "Marie", "O'Neill", "Иван"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMentions(t *testing.T) {
	for marked, want := range map[string]bool{
		"ref «okonkwo»/17": true, "«Will» rang twice": true, "we told «Price» so": true, "Dear «May»,": true, "Mr «Brown» is here": true,
		"«Will» you ring?": false, "the «price» is low": false, "«Price»: 5": false, "Unit «Price»\n5": false, "due on 5 «May»": false,
	} {
		before, rest, _ := strings.Cut(marked, "«")
		word, after, _ := strings.Cut(rest, "»")
		if got := Mentions(before+word+after, len(before), len(before+word)); got != want {
			t.Errorf("%s: got %v", marked, got)
		}
	}
}
