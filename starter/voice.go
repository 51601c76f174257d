package main

import (
	"path"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// quoted is the style of a line that is a part of a model's reply. One with no text ends the reply.
const quoted = "quoted"

// voice is a watcher's hold on what the run's models say.
type voice struct {
	// speech is nil where only a program reads the output.
	speech *runs.Speech
	// queue holds the replies that are under way. The first has the floor.
	queue []*utterance
	// quoting is set while a part of a reply ends the output, and breaks holds the line breaks that came after it.
	quoting bool
	breaks  string
}

type utterance struct {
	runs.Text
	// shown counts the bytes of the text that have been given out.
	shown int
}

// hear turns parts of replies into lines, one reply at a time. One that comes whole is shown only if it is part of a conversation.
func (w *watcher) hear(texts []runs.Text) (lines []line) {
	for _, t := range texts {
		i := slices.IndexFunc(w.queue, func(u *utterance) bool { return u.Call == t.Call })
		switch {
		case i < 0 && t.End && !w.converses(t.Node):
		case i < 0:
			w.queue = append(w.queue, &utterance{Text: t})
		case t.Replace:
			if w.queue[i].shown > 0 {
				lines = append(lines, line{t.Node, "takes back the text above", yellow})
			}
			w.queue[i] = &utterance{Text: t}
		default:
			w.queue[i].Text.Text, w.queue[i].End = w.queue[i].Text.Text+t.Text, t.End
		}
	}
	for ; len(w.queue) > 0; w.queue = w.queue[1:] {
		u := w.queue[0]
		text := strings.TrimLeft(u.Text.Text, "\r\n")
		if len(text) > u.shown {
			lines, u.shown = append(lines, line{u.Node, text[u.shown:], quoted}), len(text)
		}
		if !u.End {
			break
		}
		if u.shown > 0 {
			lines, w.spoken = append(lines, line{u.Node, "", quoted}), u.Text.Text
		}
	}
	return lines
}

// converses reports whether a node is an agent that carries on a conversation.
func (w *watcher) converses(node string) bool {
	def := w.state.Graph.GraphAt(node)
	if def == nil {
		return false
	}
	agent := def.Nodes[path.Base(node)].Agent
	return agent != nil && agent.Conversation != ""
}

// quoteOn is page.quote for a text that comes in parts.
func (w *watcher) quoteOn(part string) {
	if part == "" {
		w.endLine()
		return
	}
	bar, text := "  "+w.stderr.paint(faint, "│")+" ", w.breaks+part
	body := strings.TrimRight(text, "\r\n")
	if w.breaks = text[len(body):]; body == "" {
		return
	}
	if !w.quoting {
		w.endLine()
		w.sayf("%s", bar)
		body = strings.TrimLeft(body, "\r\n")
	}
	w.sayf("%s", strings.ReplaceAll(escape.Block(strings.ReplaceAll(body, "\r\n", "\n")), "\n", "\n"+bar))
	w.quoting, w.midLine = true, true
}
