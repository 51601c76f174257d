package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// A gatherer builds, from the events of a stream, the answer that the server gives when it does not stream.
type gatherer interface {
	// add takes an event's data, and returns the text that it adds to the reply.
	add(data []byte) (text string, err error)
	// whole returns nil unless the reply has ended. done is set if the server said that the stream has.
	whole(done bool) json.RawMessage
}

// gather reads an answer, which may be plain JSON although a stream was asked for.
func gather(resp *http.Response, g gatherer, onText func(string)) (json.RawMessage, error) {
	defer func() { _ = resp.Body.Close() }() // only read
	if !strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		body, err := io.ReadAll(resp.Body)
		if err == nil && !json.Valid(body) {
			err = errors.New("the answer is not JSON")
		}
		return body, err
	}
	events, done := ssestream.NewDecoder(resp), false
	for !done && events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if done = string(data) == "[DONE]"; done || len(data) == 0 {
			continue
		}
		text, err := g.add(data)
		if err != nil {
			return nil, err
		}
		if text != "" && onText != nil {
			onText(text)
		}
	}
	// A stream that breaks after the reply's end may have lost its usage.
	if whole := g.whole(done); whole != nil && events.Err() == nil {
		return whole, nil
	}
	return nil, cmp.Or(events.Err(), errors.New("the stream ended in mid-reply"))
}

// responseStream gathers Responses, whose last event holds the whole answer.
type responseStream struct {
	p        *provider
	items    []json.RawMessage
	response extras
}

func (s *responseStream) add(data []byte) (string, error) {
	var e struct {
		Type               string
		Delta, Item, Error json.RawMessage
		Response           extras
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return "", err
	}
	switch {
	case e.Type == "error" || jsonv.Type(e.Error) == "object":
		return "", s.p.server.LateRefusal(data, http.StatusBadGateway)
	case e.Type == "response.output_text.delta":
		return jsonv.Text(e.Delta), nil
	case e.Type == "response.output_item.done":
		s.items = append(s.items, e.Item)
	case e.Type == "response.completed" || e.Type == "response.incomplete" || e.Type == "response.failed":
		s.response = e.Response
	}
	return "", nil
}

func (s *responseStream) whole(bool) json.RawMessage {
	if s.response == nil {
		return nil
	}
	var output []json.RawMessage
	if _ = json.Unmarshal(s.response["output"], &output); len(output) == 0 { // some servers do not repeat it
		s.response["output"] = jsonv.Encode(s.items)
	}
	return jsonv.Encode(s.response)
}
