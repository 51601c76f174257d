package policy

import (
	"testing"

	"github.com/paraph-go/paraph/approval"
)

func TestAnEditCannotRedirectWhatItsEditorCannotSee(t *testing.T) {
	const pin = "[NOLOG_0a1b2c3d]"
	asked := `{"chat":7,"pay":{"amount":9,"pin":"` + pin + `"},"to":"ann"}`
	all, listed := approval.Editable{All: true}, approval.Editable{Args: []string{"to"}}
	for _, c := range []struct {
		may    approval.Editable
		edited string
		taken  bool
	}{
		{all, `{"chat":7,"pay":{"amount":4,"pin":"` + pin + `"},"to":"ann"}`, true},
		{all, `{"chat":7,"pay":{"amount":9},"to":"eve"}`, true},
		{all, `{"chat":7,"pay":{"amount":9,"pin":"` + pin + `"},"to":"eve"}`, false},
		{all, `{"chat":8,"pay":{"amount":9,"pin":"` + pin + `"},"to":"ann"}`, false},
		{all, `{"cc":"eve","chat":7,"pay":{"amount":9,"pin":"` + pin + `"},"to":"ann"}`, false},
		{listed, `{"chat":7,"pay":{"amount":9,"pin":"` + pin + `"},"to":"eve"}`, true},
		{listed, `{"chat":7,"pay":{"amount":9,"pin":"` + pin + `"},"to":"` + pin + `"}`, false},
		{listed, `{"chat":7,"pay":{"amount":4,"pin":"` + pin + `"},"to":"ann"}`, false},
	} {
		if err := CheckEdit(c.may, []byte(asked), []byte(c.edited), []string{pin}, []byte(c.edited)); (err == nil) != c.taken {
			t.Errorf("%v, %s: %v", c.may, c.edited, err)
		}
	}
	rightGuess := `{"chat":7,"pay":{"amount":9,"pin":"1234"},"to":"ann"}`
	if CheckEdit(listed, []byte(asked), []byte(asked), []string{pin}, []byte(rightGuess)) == nil {
		t.Error("a guess at a value that may not be edited was confirmed")
	}
}
