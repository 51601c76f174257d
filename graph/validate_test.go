package graph_test

import (
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
)

// parseOver parses a small valid graph in which the given top-level keys are replaced.
func parseOver(keys string) error {
	const base = `<<:
  name: g
  start: a
  channels: {s: {type: string}, n: {type: number}, i: {type: integer}, l: {type: array}, o: {type: object}, log: {type: array, reducer: append}}
  models: {default: {provider: scripted, script: s.yaml}}
  tools: {t: {func: t, input: {type: object, properties: {id: {}}, required: [id]}}}
  mcp: {fs: {command: [fs]}}
  nodes: {a: {func: f}}
`
	_, err := graph.Parse("g.yaml", []byte(base+keys))
	return err
}

const innerGraph = `definition: {name: inner, start: x, nodes: {x: {func: f}}, channels: {q: {type: string, required: true}}}`

func TestValidGraphs(t *testing.T) {
	for _, keys := range []string{
		`models: {default: {provider: openai, model: m, api: chat, effort: xhigh, headers: {X-Team: "${TEAM}"}, fallback: b}, b: {provider: p}}`,
		`models: {default: {provider: my-own}, b: {provider: openai, model: m, apiKey: literal}}`,
		`tools: {t: {http: {url: "https://shop.example?q={{ args.anything }}", body: {a: ["{{ args }}"]}}}}`,
		`nodes: {a: {set: {n: "{{ i * 2.5 }}", i: "{{ n / 2 }}", log: 1, s: "n={{ n }} in ${HOME}"}, next: [{when: "{{ n > 50 }}", to: a}]}}`,
		`nodes: {a: {agent: {prompt: p, tools: [t, fs, fs.read], output: log}, retry: 1, timeout: 1m}}`,
		`nodes: {a: {agent: {prompt: p, schema: {type: integer}, output: n}}}`,
		`nodes: {a: {tool: {name: t, args: "{{ o }}", output: n, onReject: end}}}`,
		`nodes: {a: {each: {in: l, node: b}}, b: {parallel: [c]}, c: {gate: {subject: "{{ item }}", onReject: d}}, d: {reject: "{{ item.x }}"}}`,
		`nodes: {a: {func: f, onError: b, next: c}, b: {func: f, next: c}, c: {reject: "{{ size(error) }}"}}`,
		`nodes: {a: {each: {in: l, node: b, limit: 1}, next: c}, b: {agent: {prompt: p, conversation: chat}}, c: {agent: {prompt: p, conversation: chat}}}`,
		`nodes: {a: {ask: {prompt: "{{ s }}", output: n, schema: {type: number}}, next: b}, b: {wait: 1h, next: c}, c: {serve: {tools: [t, fs]}}}`,
		`nodes: {a: {parallel: [b], next: a}, b: {func: f, onError: b}}`,
		`nodes: {a: {graph: {` + innerGraph + `, input: {q: "{{ s }}"}, output: o}}}`,
		"channels: {item: {type: number}, error: {type: number}, type: {type: string}}\n" +
			`nodes: {a: {each: {in: "[item + error, type]", node: b}, onError: c}, b: {reject: "{{ item.x }}"}, c: {reject: "{{ size(error) }}"}}`,
	} {
		if err := parseOver(keys); err != nil {
			t.Errorf("%s\n%v", keys, err)
		}
	}
}

func TestOneMistakeGivesOneError(t *testing.T) {
	for _, c := range [][2]string{
		{`name: "a b"`, "a graph's name"},
		{`models: {default: {provider: anthropic, model: m, api: chat}}`, "only goes with the provider openai"},
		{`models: {default: {provider: openai, model: m, api: response}}`, `did you mean "responses"`},
		{`models: {default: {provider: openai, model: m, effort: Very high}}`, "one lower-case word"},
		{`models: {default: {provider: openai, model: m, headers: {"X Team": a}}}`, "not a valid header name"},
		{`models: {default: {provider: openai, model: m, headers: {X-Team: "{{ s }}"}}}`, "no meaning here"},
		{`models: {default: {provider: p, fallback: spar}, spare: {provider: p}}`, `did you mean "spare"`},
		{`models: {default: {provider: p, fallback: b}, b: {provider: p, fallback: b}}`, "leads back to this model (b, b)"},
		{`start: ""`, "start is missing"},
		{`start: end`, `unknown node "end"`},
		{`nodes:`, "nodes is missing"},
		{`limits: {steps: 1000001}`, "at most 1000000"},
		{`limits: {steps: 1.5}`, "expected a whole number"},
		{`limits: {tokens: -1}`, "cannot be negative"},
		{`description: "` + strings.Repeat("x", 512<<10) + `"`, "the limit is 512 KiB"},
		{`redact: {personal: [email, name]}`, `redact.personal[1]: unknown kind "name"`},
		{`redact: {patterns: {ID: "("}}`, "redact.patterns.ID: "},
		{`redact: {allow: [a, "("]}`, "redact.allow[1]: "},

		{`channels: {my-name: {type: string}}`, "a channel's name"},
		{`channels: {in: {type: string}}`, "reserved word"},
		{`channels: {c: {type: strnig}}`, `did you mean "string"`},
		{`channels: {c: string}`, "expected a mapping, got text"},
		{`channels: {c: {}}`, "type is missing"},
		{`channels: {c: {type: string, noLog: }}`, "expected true or false, got nothing"},
		{`channels: {c: {type: string, reducer: append}}`, "append needs"},
		{`channels: {c: {type: array, reducer: merge}}`, "merge needs"},
		{`channels: {c: {type: array, reducer: add}}`, "unknown reducer"},
		{`channels: {c: {type: integer, default: 1.5}}`, "expected an integer"},

		{`models: {m: {provider: openai}}`, "model is missing"},
		{`models: {m: {provider: scripted}}`, "script is missing"},
		{`models: {m: {provider: openai, model: "{{ s }}"}}`, "has no meaning here"},
		{`tools: {"a.b": {func: f}}`, "a tool's name"},
		{`tools: {t: {description: d}}`, "needs one of: http, exec, func"},
		{`tools: {t: {func: f, exec: [p]}}`, "has exec and func"},
		{`tools: {t: {http: {url: "${U}", headers: {content-type: "text/plain; charset=runes"}}}}`, "charset in Content-Type is not known"},
		{`tools: {t: {http: {url: "${U}", headers: {Content-Type: multipart/form-data}, body: text}}}`, "multipart takes an object"},
		{`redact: {files: always}`, "can only be send"},
		{`tools: {t: {exec: []}}`, "needs a program"},
		{`tools: {t: {exec: ["./{{ args.p }}"]}}`, "the program cannot come from"},
		{`tools: {t: {exec: [p, "{{ s }}"]}}`, "a tool sees only args"},
		{`tools: {t: {func: f, env: {A: b}}}`, "only goes with exec"},
		{`tools: {t: {func: f, input: {type: text}}}`, "not a usable JSON Schema"},
		{`tools: {t: {func: f, input: {type: string}}}`, "arguments are an object"},
		{`tools: {t: {func: f, reveal: [secret]}}`, `did you mean "secrets"`},
		{`tools: {t: {func: f, reveal: }}`, "expected a list"},
		{`tools: {t: {func: f, approval: false}}`, "expected never, always"},
		{`tools: {t: {func: f, approval: {when: "size(args)"}}}`, "must give a boolean"},
		{`tools: {t: {func: f, approval: {role: "${ROLE}"}}}`, "a role is a fixed name"},
		{`tools: {t: {http: {url: "{{ args.url }}"}}}`, "host and port cannot come from"},
		{`tools: {t: {http: {url: "https://{{ args.host }}/x"}}}`, "host and port cannot come from"},
		{`tools: {t: {http: {url: "${BASE}{{ args.path }}"}}}`, "host and port cannot come from"},
		{`tools: {t: {http: {url: shop.example/x}}}`, "must start with http"},
		{`tools: {t: {http: {url: "${U}", query: {a: "{{ s }}"}}}}`, "a tool sees only args"},
		{`tools: {t: {http: {url: "${U}", query: "{{ [1] }}"}}}`, "must be an object of parameters"},
		{`tools: {t: {http: {url: "${U}", method: GTE}}}`, "unknown method"},
		{`tools: {t: {http: {url: "${U}", headers: {a: 1, A: 2}}}}`, "the same header"},
		{`mcp: {a__b: {command: [p]}}`, "a server's name"},
		{`mcp: {t: {command: [p]}}`, "a tool has the same name"},
		{`mcp: {m: {command: [p], url: "${U}"}}`, "has command and url"},
		{`mcp: {m: {command: [p], headers: {a: b}}}`, "only goes with url"},
		{`mcp: {m: {url: "${U}", tools: {w: {approval: {when: s}}}}}`, "a rule sees only args and run"},

		{`nodes: {a: {func: f, next: b/c}, b/c: {func: f}}`, "a node's name"},
		{`nodes: {a: {func: f, next: end}, end: {func: f}}`, "rename the node"},
		{`nodes: {a: {next: end}}`, "needs one of: agent"},
		{`nodes: {a: {func: f, reject: r}}`, "has func and reject"},
		{`nodes: {a: {func: f}, b: {func: f}}`, "nodes.b: nothing leads"},
		{`nodes: {a: {func: f, nxet: b}, b: {func: f}}`, `did you mean "next"`},
		{`nodes: {a: {func: f, next: {to: b}}, b: {func: f}}`, "a list of routes"},
		{`nodes: {a: {func: f, next: [{to: a}, {to: end}]}}`, "never tried"},
		{`nodes: {a: {func: f, next: [{when: n, to: end}]}}`, "must give a boolean, but gives a number"},
		{`nodes: {a: {func: f, next: [{when: "n = 1", to: end}]}}`, "cannot read the expression"},
		{`nodes: {a: {func: f, next: [{when: "n > 1"}]}}`, "to is missing"},
		{`nodes: {a: {func: f, onError: zzz}}`, `unknown node "zzz"`},
		{`nodes: {a: {reject: r, next: end}}`, "nothing comes next"},
		{`nodes: {a: {reject: "{{ s"}}`, "no closing"},
		{`nodes: {a: {reject: "{{ item }}"}}`, "item exists only"},
		{`nodes: {a: {reject: "{{ error }}"}}`, "error exists only"},
		{`nodes: {a: {reject: "{{ args.id }}"}}`, "args exists only"},
		{`nodes: {a: {func: f, onError: b}, b: {reject: "{{ error + 1 }}"}}`, "(string, number)"},
		{`nodes: {a: {func: f, retry: 101}}`, "at most 100"},
		{`nodes: {a: {gate: {subject: s, expires: 0s}}}`, "must be more than zero"},
		{`nodes: {a: {gate: {subject: s, role: ""}}}`, "role: is empty"},
		{`nodes: {a: {func: f, next: [{when: "", to: a}]}}`, "when: is empty"},
		{`nodes: {a: {gate: {subject: s}, retry: 1}}`, "only agent, tool, func and serve"},
		{`nodes: {a: {gate: {subject: s, output: s}}}`, "this gives an object"},
		{`nodes: {a: {gate: }}`, "subject is missing"},
		{`nodes: {a: {agent: {prompt: p, model: big}}}`, `unknown model "big"`},
		{`nodes: {a: {agent: {prompt: p, output: o}}}`, "this gives a string"},
		{`nodes: {a: {agent: {prompt: p, output: zzz}}}`, `unknown channel "zzz"`},
		{`nodes: {a: {agent: {prompt: p, tools: [db.read]}}}`, "unknown MCP server"},
		{`nodes: {a: {tool: {name: fs}}}`, "as fs.TOOL"},
		{`nodes: {a: {tool: {name: t}}}`, `requires the argument "id"`},
		{`nodes: {a: {tool: {name: t, args: [1]}}}`, "must be a mapping"},
		{`nodes: {a: {tool: {name: t, args: {id: ["{{ zzz }}"]}}}}`, "nodes.a.tool.args.id[0]: unknown channel"},
		{`nodes: {a: {set: {}}}`, "at least one channel"},
		{`nodes: {a: {set: {n: "{{ n }} "}}}`, "this gives a string"},
		{`nodes: {a: {set: {i: 1.5}}}`, "has a fraction"},
		{`nodes: {a: {set: {s: {{ n }}}}}`, "needs quotes"},
		{`nodes: {a: {parallel: [b, b]}, b: {func: f}}`, "listed twice"},
		{`nodes: {a: {parallel: [end]}}`, `unknown node "end"`},
		{`nodes: {a: {parallel: [b]}, b: {func: f, onError: c}, c: {func: f, next: end}}`, "nodes.c.next: a node that parallel"},
		{`nodes: {a: {parallel: [b]}, b: {func: f, onError: a}}`, "nodes.a: this node runs itself"},
		{`nodes: {a: {each: {in: s, node: b}}, b: {func: f}}`, "must give an array"},
		{`nodes: {a: {each: {in: l, node: b, limit: 101}}, b: {func: f}}`, "at most 100"},
		{`nodes: {a: {each: {in: l, node: b}, next: b}, b: {reject: "{{ item }}"}}`, "item exists only"},
		{`nodes: {a: {parallel: [b, c]}, b: {agent: {prompt: p, conversation: chat}}, c: {agent: {prompt: p, conversation: chat}}}`, `write the conversation "chat" at once`},
		{`nodes: {a: {each: {in: l, node: b}}, b: {agent: {prompt: p, conversation: chat}}}`, "with limit: 1"},
		{`nodes: {a: {ask: {output: s}}}`, "prompt is missing"},
		{`nodes: {a: {ask: {prompt: p, output: s, schema: {type: number}}}}`, "this gives a number"},
		{`nodes: {a: {wait: soon}}`, "soon"},
		{`nodes: {a: {serve: {}}}`, "tools is missing"},
		{`nodes: {a: {serve: {tools: [zzz]}}}`, "zzz"},
		{`nodes: {a: {parallel: [b]}, b: {serve: {tools: [t]}}}`, "cannot be in a branch"},
		{`nodes: {a: {serve: {tools: [t]}, next: b}, b: {serve: {tools: [t]}}}`, "node a does so already"},
		{`models: {default: {provider: p, price: {input: -1, output: 1}}}`, "from 0 up"},
		{"limits: {cost: 1}\nnodes: {a: {agent: {prompt: p}}}", "price"},
		{`nodes: {a: {graph: {output: o}}}`, "file is missing"},
		{`nodes: {a: {graph: {` + innerGraph + `}}}`, `requires the channel "q"`},
		{`nodes: {a: {graph: {` + innerGraph + `, input: {q: x, r: y}}}}`, `unknown channel "r"`},
		{`nodes: {a: {graph: {` + innerGraph + `, input: {q: "{{ n }}"}}}}`, "this gives a number"},
		{`nodes: {a: {graph: {definition: {name: inner, start: x, nodes: {x: {}}}}}}`, "nodes.a.graph.definition.nodes.x: needs one of"},
		{`nodes: {a: {graph: {definition: {name: inner, start: x, nodes: {x: {func: f}}, redact: {personal: [email, ip]}}}}}`, "masks ip"},
	} {
		if err := parseOver(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.200s\n got %v\nwant only %s", c[0], err, c[1])
		}
	}
}
