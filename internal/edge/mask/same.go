package mask

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/markup"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// Each spelling of a value has its own placeholder, so that a text can be restored as it was.
// A model would take those for different values, so it is shown one of them for all.

// essence is what all spellings of a personal value share, or "" if its spelling may matter.
func essence(item Item) string {
	text := strings.ToLower(markup.Plain(jsonv.Text(item.Value)))
	keep := func(is func(rune) bool) string {
		return strings.Map(func(r rune) rune {
			if is(r) {
				return r
			}
			return -1
		}, text)
	}
	switch item.Kind {
	case "IBAN", "CARD", "BANK", "SSN", "PHONE":
		text = lineBreak.ReplaceAllString(text, "")
		text = keep(isAlphanumeric)
	case "ADDRESS":
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '.' }), " ")
	case redact.Person:
		// One word is left as it is, since a model will write "Dear" before it.
		if words := strings.Fields(text); len(words) > 1 {
			text = strings.Join(words, " ")
		} else {
			return ""
		}
	case "EMAIL":
	default:
		return ""
	}
	return item.Kind + " " + text
}

// meet notes an item of the run's log. Every worker reads that in one order, so all choose the same spelling.
func (m *Memory) meet(item Item) {
	if key := essence(item); key != "" && m.first[key] == "" {
		if m.first == nil {
			m.first = map[string]string{}
		}
		m.first[key] = item.Name
	}
}

// unify gives each personal value in masked text the placeholder of its first spelling.
func (b *Boundary) unify(ctx context.Context, text string) (string, error) {
	m := b.config.Memory
	if m == nil || !placeholder.In(text) {
		return text, nil
	}
	items, err := b.get(ctx, placeholder.All(text))
	if err == nil {
		_, err = m.recall(ctx, b)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return rename(text, func(name string) string {
		if first := m.first[essence(items[name])]; first != "" {
			return first
		}
		return name
	}), err
}

// lineBreak is what a mail program puts in a long number: a new line, and the marks of a quotation.
var lineBreak = regexp.MustCompile(` ?(\r?\n|(\\r)?\\n)[> ]*`)

// mended gives a personal value without its escapes, and a number without its line break. It reports whether that differs.
func mended(item Item) (string, bool) {
	found := jsonv.Text(item.Value)
	text := found
	switch item.Kind {
	case "CARD", "IBAN", "PHONE":
		text = lineBreak.ReplaceAllString(markup.Plain(text), " ")
	case redact.Person, "ADDRESS", "EMAIL", "BANK", "BIRTH_DATE":
		text = markup.Plain(text)
	}
	return text, text != found
}

// Mend swaps each value that was found escaped, or across two lines, for the plain one. A model cannot see the difference, and no tool can use it.
func (b *Boundary) Mend(ctx context.Context, masked json.RawMessage) (json.RawMessage, error) {
	items, err := b.get(ctx, placeholder.All(string(masked)))
	maps.DeleteFunc(items, func(_ string, item Item) bool { _, differs := mended(item); return !differs })
	if err != nil || len(items) == 0 {
		return masked, err
	}
	var swapped string
	err = b.commit(ctx, func() error {
		swapped = rename(string(masked), func(name string) string {
			if item, ok := items[name]; ok {
				text, _ := mended(item)
				return b.vault.Put(item.Kind, item.Secret, jsonv.Encode(text))
			}
			return name
		})
		return nil
	})
	return json.RawMessage(swapped), err
}

// Like masks a value, in which nothing was found, as the kind of the one that it replaces, if that is personal or a secret.
func (b *Boundary) Like(ctx context.Context, replaced string, value json.RawMessage) (json.RawMessage, error) {
	items, err := b.get(ctx, []string{replaced})
	item, ok := items[replaced]
	// A plain word, such as "none", would be masked in all later text.
	if !ok || placeholder.Reserved(item.Kind) || isFile(item) || item.Kind != redact.Person && plainWord.MatchString(jsonv.Text(value)) {
		return value, err
	}
	var name string
	err = b.commit(ctx, func() error { name = b.put(item.Kind, item.Secret, value); return nil })
	return jsonv.Encode(name), err
}

// Respellings returns other placeholders for the same personal value: as the other of a string and a
// number, without the marks between its groups, and a date as YYYY-MM-DD. A model cannot see which of them a tool needs.
func (b *Boundary) Respellings(ctx context.Context, name string) (names []string, err error) {
	items, err := b.get(ctx, []string{name})
	item, ok := items[name]
	if !ok || placeholder.Reserved(item.Kind) || isFile(item) || item.Cited {
		return nil, err
	}
	text := jsonv.Text(item.Value)
	var forms []string
	if item.Kind == "BIRTH_DATE" {
		if date, iso := plainDate(text); iso {
			forms = append(forms, string(jsonv.Encode(date)))
		}
	}
	for _, form := range []string{text, withoutMarks.Replace(text)} {
		if form != text && (essence(item) == "" || item.Kind == "EMAIL" || item.Kind == "ADDRESS" || item.Kind == redact.Person) {
			break
		}
		forms = append(forms, string(jsonv.Encode(form)))
		// A number has no leading zero, so a value with one stays a string.
		if strings.Trim(form, "0123456789") == "" && json.Valid([]byte(form)) {
			forms = append(forms, form)
		}
	}
	err = b.commit(ctx, func() error {
		names = nil
		for _, form := range forms {
			if other := b.vault.Put(item.Kind, item.Secret, json.RawMessage(form)); other != name && !slices.Contains(names, other) {
				names = append(names, other)
			}
		}
		return nil
	})
	return names, err
}
