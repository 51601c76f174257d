# yaml-language-server: $schema=../../docs/graph.schema.json
#
# Reads an invoice, looks its vendor up through an MCP server, and pays under a finance department's policy.
#
#   make invoices
#
# That starts a pretend bank, whose gateway times out on the first payment, and sets BANK_URL.
# It makes a roster for the roles below, pays invoice.pdf, and then runs mail.txt, which fools the agent.
# The model is scripted. To have a real one read the PDF, add ARGS='--model anthropic:NAME'.
name: invoices
description: Pay a vendor's invoice.

channels:
  invoice: {type: file, required: true}
  bill:    {type: object}
  reply:   {type: string}

models:
  default: {provider: scripted, script: script.yaml}

# Masking cannot look inside a PDF, so the graph has to say that a model may.
redact: {files: send}

mcp:
  vendors:
    command: [mcp-server-filesystem, vendors]
    tools:
      list_directory: &read {approval: never, idempotent: true}
      read_text_file: *read

tools:
  pay:
    description: Pay an invoice into a vendor's account.
    input:
      type: object
      properties:
        vendor:  {type: string, description: From the vendor's record.}
        country: {type: string, description: From the vendor's record.}
        account: {type: string, description: From the vendor's record.}
        cents:   {type: integer, minimum: 1}
        invoice: {type: string}
      required: [vendor, country, account, cents, invoice]
    http:
      method: POST
      url: "${BANK_URL}/v1/transfers"
      headers: {Content-Type: application/x-www-form-urlencoded}
      body:
        destination: "{{ args.account }}"
        amount: "{{ args.cents }}"
        metadata: {invoice: "{{ args.invoice }}"}
    # Every rule that holds applies. If none does, the payment is made unasked.
    approval:
      - {when: "args.country in ['CU', 'IR', 'KP']", deny: We do not pay to a sanctioned country.}
      - {total: {per: args.invoice, over: 1}, deny: This invoice has been paid already.}
      - {when: "args.cents >= 50000", why: $500 or more., role: finance, escalate: &late {after: 4h, role: cfo}}
      - {when: "args.cents > 1000000", why: "Over $10,000.", role: finance, quorum: 2, escalate: *late}
      - total: {of: args.cents, per: args.vendor, within: 24h, over: 200000}
        why: Over $2,000 to this vendor in a day.
        role: finance
        escalate: *late
      # The rules above rest on the agent's word for the vendor and country, so the record must bear those out too.
      - when: >-
          !run.calls.vendors.read_text_file.exists(c, c.status == 'ok' &&
          ['vendor', 'country', 'account'].all(k, c.result.content.contains('"%s": "%s"'.format([k, args[k]]))))
        why: These bank details did not come from our records.
        role: treasury
        escalate: *late

start: read
nodes:
  read:
    agent:
      prompt: Read the invoice.
      attach: [invoice]
      schema:
        type: object
        properties:
          vendor: {type: string}
          number: {type: string}
          cents:  {type: integer}
          note:   {type: string, description: What it says about how to pay.}
        required: [vendor, number, cents]
      output: bill
    next: clerk
  clerk:
    agent:
      system: You pay invoices, and only into the account on the vendor's record. The folder "." has one record for each vendor.
      prompt: "Pay this invoice: {{ bill }}"
      tools: [vendors.list_directory, vendors.read_text_file, pay]
      output: reply
