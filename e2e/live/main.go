// Command live runs the refund example on each provider that has a key in the environment,
// and verifies its capsule. `make live` runs it from the top folder of the checkout.
// The calls are real and are billed; the refund is a line in a temporary file.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

// A provider is set by the variables PREFIX_API_KEY, PREFIX_BASE_URL and PREFIX_MODEL.
type provider struct {
	name, prefix string
	// url and model are the defaults. A server that people run themselves has neither, and may need no key.
	url, model string
	// own names the built-in provider of a vendor, which knows its address.
	own string
}

var providers = []provider{
	{"OpenAI", "OPENAI", "", catalog.SampleOpenAI, catalog.OpenAI},
	{"Anthropic", "ANTHROPIC", "", catalog.SampleAnthropic, catalog.Anthropic},
	{"Gemini", "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai/", "gemini-flash-latest", ""},
	{"Mistral", "MISTRAL", "https://api.mistral.ai/v1", "mistral-medium-latest", ""},
	{"DeepSeek", "DEEPSEEK", "https://api.deepseek.com", "deepseek-flash", ""},
	{"Groq", "GROQ", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b", ""},
	{"OpenRouter", "OPENROUTER", "https://openrouter.ai/api/v1", "openai/" + catalog.SampleOpenAI, ""},
	{name: "LiteLLM", prefix: "LITELLM"},
	{name: "vLLM", prefix: "VLLM"},
	{name: "Ollama", prefix: "OLLAMA"},
}

// settings returns the model to try, or the variable that it lacks.
func (p provider) settings() (m graph.Model, lacks string) {
	key, url, name := p.prefix+"_API_KEY", p.prefix+"_BASE_URL", p.prefix+"_MODEL"
	m = graph.Model{Provider: cmp.Or(p.own, catalog.OpenAI), Model: cmp.Or(os.Getenv(name), p.model), BaseURL: p.url}
	if os.Getenv(url) != "" {
		m.BaseURL = "${" + url + "}"
	}
	if os.Getenv(key) != "" {
		m.APIKey = "${" + key + "}"
	}
	if p.own != "" && m.Model == p.model {
		m.Effort = "low" // so that reasoning has to survive the wait
	}
	switch {
	case p.model != "" && m.APIKey == "":
		return m, key
	case p.model == "" && m.BaseURL == "":
		return m, url
	case m.Model == "":
		return m, name
	}
	return m, ""
}

func main() {
	if err := tryAll(os.Stdout, checkout{"bin/starter", "bin/verify", "examples"}); err != nil {
		fmt.Fprintln(os.Stderr, "live:", err)
		os.Exit(1)
	}
}

func tryAll(out io.Writer, c checkout) error {
	ran, failed := 0, 0
	for _, p := range providers {
		m, lacks := p.settings()
		verdict := "not run: " + lacks + " is not set"
		if lacks == "" {
			ran++
			verdict = "passed on " + m.Model + ": one refund after approval, and the capsule verifies"
			if err := c.refund(m); err != nil {
				failed++
				verdict = fmt.Sprintf("FAILED on %s (%s_MODEL names another): %v", m.Model, p.prefix, err)
			}
		}
		if _, err := fmt.Fprintf(out, "%-11s %s\n", p.name, verdict); err != nil {
			return err
		}
	}
	switch {
	case ran == 0:
		return errors.New("nothing was checked: set one of those variables")
	case failed > 0:
		return fmt.Errorf("%d of the %d that ran failed", failed, ran)
	}
	return nil
}
