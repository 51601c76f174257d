package graph

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// approvalRule is an Approval without its JSON methods.
type approvalRule Approval

// MarshalJSON writes "never", "always", the rule or the list.
func (a Approval) MarshalJSON() ([]byte, error) {
	switch {
	case len(a.Rules) > 0:
		return json.Marshal(a.Rules)
	case a.bare() && a.Never:
		return []byte(`"never"`), nil
	case a.bare():
		return []byte(`"always"`), nil
	}
	// Never beside a rule is a contradiction that Validate reports. The rule is the safe half.
	return json.Marshal(approvalRule(a))
}

// UnmarshalJSON reads "never", "always", a rule or a list.
func (a *Approval) UnmarshalJSON(data []byte) error {
	*a = Approval{}
	word, isText := jsonv.AsString(data)
	if jsonv.Type(data) == "array" {
		return jsonv.Strict(data, &a.Rules)
	}
	if !isText {
		return jsonv.Strict(data, (*approvalRule)(a))
	}
	if word != "never" && word != "always" {
		return errors.New("approval is never, always, a rule or a list of rules")
	}
	a.Never = word == "never"
	return nil
}

// To is the single route that always leads to node.
func To(node string) Routes { return Routes{{To: node}} }

// MarshalJSON writes a single unconditional route as its node's name.
func (r Routes) MarshalJSON() ([]byte, error) {
	if len(r) == 1 && r[0].When == "" {
		return json.Marshal(r[0].To)
	}
	return json.Marshal([]Route(r))
}

// UnmarshalJSON reads a node's name or a list of routes.
func (r *Routes) UnmarshalJSON(data []byte) error {
	if node, ok := jsonv.AsString(data); ok {
		*r = To(node)
		return nil
	}
	*r = nil
	return jsonv.Strict(data, (*[]Route)(r))
}

// plainNode is a Node without its JSON methods.
type plainNode Node

// MarshalJSON writes NoRetry as 0.
func (n Node) MarshalJSON() ([]byte, error) {
	if n.Retry != NoRetry {
		return json.Marshal(plainNode(n))
	}
	return json.Marshal(struct {
		plainNode
		Retry int `json:"retry"`
	}{plainNode: plainNode(n)})
}

// UnmarshalJSON reads a retry of 0 as NoRetry.
func (n *Node) UnmarshalJSON(data []byte) error {
	*n = Node{}
	read := struct {
		*plainNode
		Retry *int `json:"retry"`
	}{plainNode: (*plainNode)(n)}
	err := jsonv.Strict(data, &read)
	if read.Retry != nil {
		n.Retry = cmp.Or(*read.Retry, NoRetry)
	}
	return err
}
