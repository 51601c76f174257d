name: screen
channels:
  passport: {type: string, required: true, noLog: true}
  verified: {type: boolean}
start: verify
nodes:
  verify: {func: verify}
