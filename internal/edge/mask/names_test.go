package mask

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// worker is the Boundary of an activity on a worker that has not met the run.
func (r run) worker() *Boundary { return r.with(Config{Memory: new(Memory)}) }

func TestANameIsMaskedThroughoutTheRun(t *testing.T) {
	r := newRun(t)
	must(In(ctx, r.worker(), raw(`{"customer":{"name":"Zuzu Okonkwo"},"first_name":"Will","last_name":"Price"}`), Source{}))
	for text, want := range map[string]string{
		"okonkwo":                              "«PERSON»",
		"Zuzu":                                 "«PERSON»",
		"ref OKONKWO/17, zuzu_okonkwo.pdf":     "ref «PERSON»/17, «PERSON».pdf",
		"Will rang about it.":                  "«PERSON» rang about it.",
		"Will you say what the price will be?": "Will you say what the price will be?",
		"Zuzuland":                             "Zuzuland",
	} {
		masked := must(In(ctx, r.worker(), text, Source{Own: true}))
		equal(t, text, kinds(masked), want)
		equal(t, "restored", r.restoreText(masked), text)
	}
	must(In(ctx, r.worker(), `{"first_name":"Zuz\u00e1nka"}`, Source{}))
	equal(t, "unescaped", kinds(must(In(ctx, r.worker(), "ref zuzánka/17", Source{Own: true}))), "ref «PERSON»/17")
	equal(t, "keys", kinds(must(In(ctx, r.worker(), raw(`{"Price":5,"Okonkwo":6}`), Source{}))), `{"Price":5,"«PERSON»":6}`)
	equal(t, "another run", must(In(ctx, r.start().worker(), "okonkwo", Source{Own: true})), "okonkwo")

	without := must(redact.NewScanner(redact.Options{Personal: []string{"email"}}))
	equal(t, "without the kind", must(In(ctx, r.with(Config{Scanner: without, Memory: new(Memory)}), "Zuzu met John Smith", Source{})), "Zuzu met John Smith")
}

func TestAnAuthorsNamesStay(t *testing.T) {
	const prompt = "You work for John Smith. Sign as Sam."
	r := newRun(t)
	author := func() *Boundary {
		return r.with(Config{Memory: new(Memory), Authored: Phrases(func() []string { return []string{prompt} })})
	}
	equal(t, "pinned", must(In(ctx, author(), prompt, Source{Graph: true})), prompt)
	letter := must(In(ctx, author(), "My name is Sam Okonkwo.", Source{}))
	equal(t, "sent", kinds(must(Out(ctx, author(), prompt+letter+" Okonkwo", Model))), prompt+"My name is «PERSON». «PERSON»")
	equal(t, "answered", kinds(must(In(ctx, author(), "Ask Maria Garcia.\nRegards,\nSam", Source{Model: true}))), "Ask «PERSON».\nRegards,\nSam")
}

func TestStructureLabelsTheLeavesOfAValue(t *testing.T) {
	r := newRun(t)
	for value, want := range map[string]string{
		`{"ssn":{"n":536904398,"x":1}}`:                                                      `{"ssn":{"n":"«SSN»","x":1}}`,
		`{"count":536904398,"ssn":{"value":"536904399"}}`:                                    `{"count":536904398,"ssn":{"value":"«SSN»"}}`,
		`[{"name":"DB_PASSWORD","value":"swordfish"},{"name":"REGION","value":"eu-west-1"}]`: `[{"name":"DB_PASSWORD","value":"«PASSWORD»"},{"name":"REGION","value":"eu-west-1"}]`,
		`[["id","phone"],[4155552672,4155552671]]`:                                           `[["id","phone"],[4155552672,"«PHONE»"]]`,
		`{"customer":{"name":"Summer \u00c9toile"},"product":{"name":"Billy"}}`:              `{"customer":{"name":"«PERSON»"},"product":{"name":"Billy"}}`,
		`{"rows":"n,ssn\n1,536904399\n2,536904397"}`:                                         `{"rows":"n,ssn\n1,«SSN»\n2,«SSN»"}`,
	} {
		masked := must(In(ctx, r.fresh(), raw(value), Source{}))
		equal(t, value, kinds(masked), want)
		equal(t, "restored", r.restore(masked, Worker), string(raw(value)))
	}
	equal(t, "under a channel", kinds(must(In(ctx, r.fresh(), json.RawMessage(`{"value":536904399}`), Source{Field: "ssn"}))), `{"value":"«SSN»"}`)
}

func TestAModelSeesOnePlaceholderForAllSpellings(t *testing.T) {
	for _, pair := range [][3]string{
		{"GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432", "DE89370400440532013000"},
		{"Ada@Example.com", "ada@example.com", "a.da@example.com"},
		{"27 Alder Road, Leeds", "27 ALDER ROAD, LEEDS", "2 Alder Road, Leeds"},
	} {
		r := newRun(t)
		var masked []string
		for _, value := range pair {
			masked = append(masked, must(In(ctx, r.worker(), value, Source{})))
			equal(t, "restored", r.restoreText(masked[len(masked)-1]), value)
		}
		seen := placeholder.All(must(Out(ctx, r.worker(), strings.Join(masked, "; "), Model)))
		equal(t, pair[0], seen, []string{masked[0], masked[0], masked[2]})
	}
}
