package anthropic

import (
	"regexp"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/paraph-go/paraph/activities/internal/hosted"
)

const (
	noBudget   hosted.Quirk = "no thinking budget"
	noAdaptive hosted.Quirk = "no adaptive thinking"
)

// A name may be a gateway's alias that tells nothing, so the API has the last word.
var rules = []hosted.Rule{
	hosted.Need(noBudget, "", `thinking\.type\.enabled.* not supported`),
	hosted.Need(noAdaptive, "", `adaptive thinking is not supported|tag 'adaptive'`),
}

// Models before 4.6 take only a budget, 4.6 takes either, and all since take only adaptive
// thinking. The patterns allow for a gateway's prefix and for a date after the version.
var (
	before46  = regexp.MustCompile(`claude-(3|([a-z]+-)?4([-.][0-5]\b|[-@]20\d{6}|$|-[a-z]))`)
	exactly46 = regexp.MustCompile(`claude-([a-z]+-)?4[-.]6\b`)
)

// thinking picks the way to think that the model takes.
func (p *provider) thinking(messages []sdk.MessageParam, quirks hosted.Quirks) (config sdk.ThinkingConfigParamUnion) {
	name, budget := strings.ToLower(p.server.Model), p.settings.Thinking
	old := before46.MatchString(name)
	recent := strings.Contains(name, "claude") && !old && !exactly46.MatchString(name)
	takesBudget := quirks[noAdaptive] || !quirks[noBudget] && !recent
	takesAdaptive := quirks[noBudget] || !quirks[noAdaptive] && !old
	switch {
	case budget > 0 && takesBudget:
		if !beganUnthinking(messages) {
			config = sdk.ThinkingConfigParamOfEnabled(int64(budget))
		}
	case (budget > 0 || p.settings.Effort != "") && takesAdaptive:
		config.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{}
	}
	return config
}

// beganUnthinking reports whether the run of tool calls in progress began with no
// thinking, as one that another model began does. The API refuses a budget until it ends.
func beganUnthinking(messages []sdk.MessageParam) (bare bool) {
	for _, m := range slices.Backward(messages) {
		if m.OfUser != nil && m.OfUser.Content[0].OfToolResult == nil {
			break
		}
		if m.OfAssistant != nil {
			first := m.OfAssistant.Content[0]
			bare = first.OfThinking == nil && first.OfRedactedThinking == nil
		}
	}
	return bare
}
