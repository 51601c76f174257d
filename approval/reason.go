package approval

import (
	"encoding/json"
	"time"
)

// Reason is a rule that holds for a request, with what it needs.
type Reason struct {
	Why string `json:"why"`
	Need
	Total *Total `json:"total,omitempty"`
}

// Total is where a rule's total stood when a call was checked.
type Total struct {
	// Before is the sum of the earlier calls. It is empty if some amount is masked, or the total is Unknown.
	Before json.Number `json:"before,omitempty"`
	// Over is set if the call takes the sum past the limit, or the total is Unknown, as when it cannot be evaluated on the call.
	Over    bool `json:"over"`
	Unknown bool `json:"unknown,omitempty"`
	// Latest lists the last few of those calls, newest first.
	Latest []Counted `json:"latest,omitempty"`
}

// Counted is a call that counts toward a total.
type Counted struct {
	Run string    `json:"run"`
	At  time.Time `json:"at"`
	// Amount is empty if it is masked.
	Amount json.Number `json:"amount,omitempty"`
}
