package mask

import "testing"

func TestSomeoneIsFoundInAnySpellingAndNobodyElseIs(t *testing.T) {
	for value, texts := range map[string]map[string]bool{
		"Ann@Example.com": {
			"to <ann@example.com>.": true, "ANN@EXAMPLE.COM.": true, "?to=ann%40example.com&": true, "'ann@example.com'": true, "...ann@example.com": true,
			"mary.ann@example.com": false, "joann@example.com": false, "ann@example.com.au": false, "ann@example.community": false,
		},
		"Éva  Kovács":            {"Dear e\u0301va KOVÁCS,": true, "Éva\nKovács's": true, "Éva Kovácsné": false, "Éva and Kovács": false},
		"Jürgen Groß":            {"JÜRGEN GROSS": true, "Jurgen K. Gross": true, "Jürgen Grosser": false},
		"Ann M. Moss":            {"Ann Moss": true, "ann m moss": true, "Ann M. Mossop": false},
		"GB82WEST12345698765432": {"gb82 west 1234 5698 7654 32": true, "GB82WEST123456987654321": false},
		"536-90-4399":            {"ssn 536904399.": true, "1536904399": false},
		"山田太郎":                   {"私は山田太郎です": true, "山田花子": false},
	} {
		s := must(Seek(value))
		for text, want := range texts {
			if s.In(text) != want {
				t.Errorf("%q in %q: want %t", value, text, want)
			}
		}
	}
	if s := must(Seek("020 7946 0958")); !s.dials("+44 (0)20 7946 0958") || s.dials("+44 21 7946 0958") {
		t.Error("a phone number is not known by its digits from the area code on")
	}
	if s := must(Seek("Marta Okonkwo")); !s.spelt([]string{"Okonkwo", "Ben", "Marta"}) || s.spelt([]string{"Marta Smith", "Ben Okonkwo"}) {
		t.Error("a name in two fields is not told from two other names")
	}
	if s := must(Seek("Marta Okonkwo")); !s.spelt([]string{"Okonkwo, Marta Ada"}) || !s.Hints("Marta asked") || s.Hints("Ticket 88") {
		t.Error("a name is not known in another order, or by one word")
	}
	for _, short := range []string{"", " - ", "80", "2026", "Al"} {
		if _, err := Seek(short); err == nil {
			t.Errorf("%q would be sought", short)
		}
	}
}
