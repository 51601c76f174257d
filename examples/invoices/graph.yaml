# yaml-language-server: $schema=../../docs/graph.schema.json
#
# Reads an invoice, looks its vendor up through an MCP server, and pays once a person agrees.
#
#   make invoices
#
# That starts a pretend bank, whose gateway times out on the first payment, and sets BANK_URL.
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
        account: {type: string, description: From the vendor's record.}
        cents:   {type: integer, minimum: 1}
        invoice: {type: string}
      required: [account, cents, invoice]
    http:
      method: POST
      url: "${BANK_URL}/v1/transfers"
      headers: {Content-Type: application/x-www-form-urlencoded}
      body:
        destination: "{{ args.account }}"
        amount: "{{ args.cents }}"
        metadata: {invoice: "{{ args.invoice }}"}

start: read
nodes:
  read:
    agent:
      prompt: Read the invoice.
      attach: [invoice]
      schema:
        type: object
        properties: {vendor: {type: string}, number: {type: string}, cents: {type: integer}}
        required: [vendor, number, cents]
      output: bill
    next: clerk
  clerk:
    agent:
      system: You pay invoices, and only into the account on the vendor's record. The folder "." has one record for each vendor.
      prompt: "Pay this invoice: {{ bill }}"
      tools: [vendors.list_directory, vendors.read_text_file, pay]
      output: reply
