package witness_test

import (
	"testing"

	"github.com/paraph-go/paraph/internal/ground/record"
)

func TestMaskedValuesTakeTheTypeOfTheirField(t *testing.T) {
	r := newRun(t)
	var err error
	if r.values, err = r.Channels(ctx, record.Values{
		"ssn": []byte(`536904399`), "phone": []byte(`"4155552671"`), "routing": []byte(`"021000021"`), "iban": []byte(`"GB82 WEST 1234 5698 7654 32"`),
		"dob": []byte(`"14th of March, 1985"`), "birthday": []byte(`"03/04/1985"`),
		"wrapped": []byte(`"GB29 NWBK 6016 1331\r\n> 9268 19"`), "escaped": []byte(`"Jos\\u00e9 Mu&ntilde;oz"`),
	}, nil); err != nil {
		t.Fatal(err)
	}
	const input = `{"$defs": {"n": {"type": "integer"}}, "properties": {
		"s": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "n": {"$ref": "#/$defs/n"},
		"list": {"items": {"properties": {"n": {"$ref": "#/$defs/n"}}}}, "iban": {"pattern": "^\\w+$"}, "day": {"pattern": "^\\d{4}-"}}}`
	for args, want := range map[string]string{
		`{"n":$phone,"other":$ssn,"s":$ssn}`: `{"n":4155552671,"other":536904399,"s":"536904399"}`,
		`{"list":[{"n":$ssn},{"n":$phone}]}`: `{"list":[{"n":536904399},{"n":4155552671}]}`,
		`{"iban":$iban}`:                     `{"iban":"GB82WEST12345698765432"}`,
		`{"iban":$wrapped}`:                  `{"iban":"GB29NWBK60161331926819"}`,
		`{"other":$wrapped}`:                 `{"other":"GB29 NWBK 6016 1331 9268 19"}`,
		`{"other":$escaped}`:                 `{"other":"José Muñoz"}`,
		`{"day":$dob}`:                       `{"day":"1985-03-14"}`,
		`{"day":$birthday}`:                  `{"day":"03/04/1985"}`,
		`{"n":$routing}`:                     `{"n":"021000021"}`,
		`{"n":"7","s":$ssn}`:                 `{"n":"7","s":536904399}`,
	} {
		fitted, err := r.Fit(ctx, r.json(args), []byte(input))
		if err != nil {
			t.Fatal(err)
		}
		if got := r.restored(fitted); got != want || string(fitted) == got {
			t.Errorf("%s: recorded as %s, which is %s, want %s", args, fitted, got, want)
		}
	}
}
