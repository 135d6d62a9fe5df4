segment:
  small_business: We are a small shop, cafe, salon or practice with a handful of staff.
  enterprise: We are a large company with thousands of employees across many sites.
  education: We are a school, college or university, with teachers and students.
intent:
  pricing: How much does it cost? We would like prices, a quote or a discount.
  demo: We would like a demo or walkthrough, to see the product in action.
  integration: Does it integrate or sync with our other systems? Is there an API?
next_action:
  call: Please call me. I would rather talk on the phone.
  email: Please reply by email. I would like it in writing.
