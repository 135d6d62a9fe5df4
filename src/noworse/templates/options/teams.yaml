billing: Invoices, charges, refunds, tax and payment methods, including what plans and seats cost, who pays, and cancelling a subscription.
technical: Bugs, crashes, error messages, outages and slow pages, and problems with sync, imports, exports, integrations or the API.
account: Sign-in, passwords, profiles, members and roles, including who holds a plan's seats, who owns the workspace, and cancelling or deleting an account.
