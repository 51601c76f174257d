# yaml-language-server: $schema=../docs/graph.schema.json
#
# Answers a question from the documents that come with it.
#
#   bin/starter run examples/docqa.yaml --input examples/docqa/input.json
#   bin/starter run examples/docqa.yaml --set question='Who can approve?' --set documents=@README.md
#
# With no API key, the answer quotes the sentences that share the most words with the question.
# Add --model openai:NAME, and a model reads the documents and answers in its own words.
name: docqa
description: Answer a question from the given documents.

channels:
  question:  {type: string, required: true}
  documents: {type: any, required: true, description: "A text, or a list of texts or of objects such as {title, text}."}
  keywords:  {type: array, description: The stems of the question's telling words.}
  passages:  {type: array, description: Up to three sentences that hold the most keywords.}
  otherwise: {type: string, default: No passage in the documents matches the question., description: The answer with nothing to quote.}
  answer:    {type: string}

models:
  # A script cannot read, so this one always says PASS.
  default: {provider: scripted, script: docqa/script.yaml}

start: read_question
nodes:
  read_question:
    set:
      # Five letters make a rough stem: "refunds" finds "refunded".
      keywords: >-
        {{ question.lowerAscii().split("").map(c, c.matches("[\\pL\\pN]") ? c : " ").join().split(" ")
             .filter(w, size(w) > 2 && !w.matches("^(the|and|for|are|was|can|did|does|has|have|how|many|much|what|when|where|which|who|why|with|from|that|this|you|your)$"))
             .map(w, w.substring(0, math.least(size(w), 5))).distinct() }}
    next: search

  search:
    set:
      # Take every text, cut it into sentences, and count the keywords in each.
      passages: >-
        {{ [documents].flatten()
             .map(d, type(d) == map ? d.map(key, d[key]) : [d]).flatten().filter(t, type(t) == string)
             .map(t, t.replace("\r", "").replace("\n\n", "\f").replace("\n- ", "\f").replace("\n|", "\f")
                      .replace("\n", " ").replace(". ", ".\f").split("\f")).flatten()
             .map(s, {"text": s.trim(), "score": size(keywords.filter(k, s.lowerAscii().contains(k)))})
             .filter(p, p.score > 0).sortBy(p, -p.score) }}
    next: shortlist
    onError: too_long # an expression may do only so much work: here, about 200 kB of text

  too_long:
    set: {otherwise: "The documents are too long to search for a quotation. Pass fewer, or add --model."}
    next: respond

  shortlist:
    set:
      passages: "{{ passages.slice(0, math.least(size(passages), 3)).filter(p, p.score == passages[0].score).map(p, p.text) }}"
    next: respond

  respond:
    agent:
      system: Answer briefly, from the documents alone. If they do not hold the answer, reply with the one word PASS.
      prompt: |
        Documents: {{ documents }}

        Question: {{ question }}
      output: answer
    next:
      - {when: 'answer.trim() != "PASS"', to: end}
      - {when: size(passages) > 0, to: quote}
      - {to: give_up}

  quote:
    set:
      answer: >-
        The closest the documents come: {{ passages.map(p, "“" + p + "”").join(" ") }}

  give_up:
    set: {answer: "{{ otherwise }}"}
