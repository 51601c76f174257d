package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/redact"
)

type rewriter struct {
	*client
	cache *cache[string]
}

// Texts returns a client that posts {"texts": […]} to url, with token as Bearer if
// there is one. The answer is {"texts": […], "blocked": false}, of the same length
// and order. An answer with "blocked": true gives [redact.ErrBlocked], whatever its status.
func Texts(url, token string) (redact.Rewriter, error) {
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the redaction service's token holds a line break or another control character: remove it")
	}
	c, err := newClient(url, token)
	if err != nil {
		return nil, err
	}
	return &rewriter{c, newCache(func(s string) int { return len(s) })}, nil
}

func (r *rewriter) Rewrite(ctx context.Context, texts []string) ([]string, error) {
	out := slices.Clone(texts)
	var unseen []string
	places := map[string][]int{}
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if known, ok := r.cache.get(text); ok {
			out[i] = known
			continue
		}
		if places[text] == nil {
			unseen = append(unseen, text)
		}
		places[text] = append(places[text], i)
	}
	if len(unseen) == 0 {
		return out, nil
	}
	var answers []*string
	err := r.post(ctx, map[string][]string{"texts": unseen}, func(status int, body []byte) (err error) {
		answers, err = readTexts(status, body, len(unseen))
		return err
	})
	if err != nil {
		return nil, err
	}
	for j, text := range unseen {
		r.cache.put(text, *answers[j])
		for _, i := range places[text] {
			out[i] = *answers[j]
		}
	}
	return out, nil
}

func readTexts(status int, body []byte, want int) ([]*string, error) {
	var answer struct {
		Texts   []*string `json:"texts"`
		Blocked bool      `json:"blocked"`
	}
	err := json.Unmarshal(body, &answer)
	// Checked first, since any other fault in the answer could be failed open.
	if answer.Blocked {
		return nil, redact.ErrBlocked
	}
	if err := checkStatus(status); err != nil {
		return nil, err
	}
	if err != nil || slices.Contains(answer.Texts, nil) {
		return nil, errors.New(`the answer is not JSON of the form {"texts": ["…"], "blocked": false}`)
	}
	if len(answer.Texts) != want {
		return nil, fmt.Errorf("the answer holds %d texts for the %d sent", len(answer.Texts), want)
	}
	return answer.Texts, nil
}
