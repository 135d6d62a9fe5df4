order_status: Where is my order? The delivery is late, or the tracking has not moved.
damaged_item: The item arrived broken, cracked or dented, or its box was crushed.
return_exchange: I want to send back an unwanted item, or swap it for another model, size or colour.
refund_request: Please give me my money back, or tell me when my refund will be paid.
invoice_query: I need an invoice, a receipt or VAT details, or a line on my bill explained.
chargeback: I disputed the charge with my bank or card issuer, which opened a claim to reverse the payment.
payment_failed: My card was declined, or the payment gives an error at checkout.
account_access: I cannot log in to my account. Password resets, verification codes and lockouts.
cancel_membership: I want to cancel my paid membership, or stop it from renewing.
address_change: Please change the delivery address on my order or my account.
product_question: Before I buy, what are this product's features, and is it compatible with what I have?
technical_support: A device that I own has stopped working properly, and I need help to fix it.
