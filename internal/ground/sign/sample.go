package sign

import (
	"fmt"

	"github.com/paraph-go/paraph/approval"
)

// SampleName stands for the approver in ready commands.
const SampleName = "you@example.com"

// checkNotSample refuses a name that only ever stood in a sample, so that one pasted as it is decides nothing.
func checkNotSample(by string) error {
	// The others are in the signal's description in Temporal's UI, and in help texts.
	for _, sample := range []string{SampleName, "your name", "NAME"} {
		if approval.SameName(by, sample) {
			return fmt.Errorf("%w: %q only stands for a name in the sample; put your own in its place", approval.ErrMalformed, sample)
		}
	}
	return nil
}
