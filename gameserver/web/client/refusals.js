// The error that a refusal of the server becomes.

export class Rejected extends Error {
  constructor(code, text, fields = {}) {
    super(text);
    this.code = code;
    this.fields = fields;
  }
}

export const rejectedFrom = (refusal) => new Rejected(refusal.code, refusal.error, refusal.fields);
