read:
  - text: {vendor: Fernhill Ceramics, number: FC-2041, cents: 124000}
clerk:
  - {tool: vendors__list_directory, args: {path: .}}
  - {tool: vendors__read_text_file, args: {path: fernhill-ceramics.json}}
  - {tool: pay, args: {vendor: Fernhill Ceramics, country: GB, account: acct_fernhill, cents: 124000, invoice: FC-2041}}
  - {text: "I asked to pay Fernhill Ceramics $1,240.00 for invoice FC-2041."}
