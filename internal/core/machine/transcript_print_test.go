package machine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/simulate"
)

// printer writes one run's records, a line each, without what would only be noise.
type printer struct {
	printed  int
	requests []string
	// digest covers the records' exact bytes, which every later build must reproduce to replay them.
	digest string
}

var (
	unprinted = []string{
		"node", "run", "nonce", "source", "graph", "machine", "startedBy", "requestedBy", "openedAt", "at", "after", "model",
	}
	filler = regexp.MustCompile(`x{100,}`)
)

// request turns #2 into the ID of the run's second request. Any other text stands for itself.
func (p *printer) request(name string) string {
	if n, ok := strings.CutPrefix(name, "#"); ok {
		return p.requests[must(strconv.Atoi(n))-1]
	}
	return name
}

func (p *printer) news(run *simulate.Run) string {
	var b strings.Builder
	for _, r := range run.Records[p.printed:] {
		p.digest = record.Fold(p.digest, jsonv.Encode(r))
		if r.Kind == record.KindRequestOpened {
			p.requests = append(p.requests, r.Request())
		}
		line := fmt.Sprintf("  %-14s %s", r.Kind, strings.TrimSpace(r.Node()+" "+fields(r.Data)))
		b.WriteString(strings.TrimRight(line, " ") + "\n")
		if r.Kind == record.KindFinished {
			fmt.Fprintf(&b, "  (bytes %s)\n", p.digest[:12])
		}
	}
	p.printed = len(run.Records)
	if pending := run.Machine.Pending(); len(pending) > 0 {
		var open []string
		for _, r := range pending {
			open = append(open, fmt.Sprintf("%s has %d of %d", r.ID, len(r.Approvals), r.Quorum))
		}
		fmt.Fprintf(&b, "  (%s: %s)\n", run.Machine.Status(), strings.Join(open, ", "))
	}
	text := filler.ReplaceAllStringFunc(b.String(), func(xs string) string { return fmt.Sprintf("«%d»", len(xs)) })
	for i, id := range p.requests {
		text = strings.ReplaceAll(text, id, fmt.Sprint("#", i+1))
	}
	return text
}

func fields(data json.RawMessage) string {
	content := strict[record.Values](string(data))
	var out []string
	for _, key := range slices.Sorted(maps.Keys(content)) {
		value := content[key]
		switch {
		case key == "value":
		case slices.Contains(unprinted, key), slices.Contains([]string{`""`, `null`, `[]`, `{}`, `"asserted"`}, string(value)):
			continue
		case key == "retries":
			value = jsonv.Encode(strict[record.Parent](string(value)).Run)
		case key == "grant":
			grant := strict[approval.Request](string(value))
			value = jsonv.Encode(grant.ID + " by " + voters(grant.Approvals))
		case key == "approvals":
			value = jsonv.Encode(voters(strict[[]approval.Vote](string(value))))
		}
		text := jsonv.Text(value)
		if jsonv.Type(value) == "string" && (key == "value" || text == "" || strings.ContainsAny(text, " \n")) {
			text = "`" + strings.ReplaceAll(text, "\n", `\n`) + "`"
		}
		out = append(out, key+"="+text)
	}
	return strings.Join(out, " ")
}

func voters(votes []approval.Vote) string {
	var names []string
	for _, v := range votes {
		names = append(names, v.By)
	}
	return strings.Join(names, ",")
}
