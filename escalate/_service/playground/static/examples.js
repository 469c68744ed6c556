// Formulas over the sample rows. The first is on show when the page opens.
export const EXAMPLES = {
  "Order total": "round_half_up(price * qty * (1 - coalesce(discount, 0)), 2)",
  Condition: '"freight" if ship["kg"] > 5 else "parcel"',
  Spreadsheet: '=IF({ship.country}="GB", price*qty*1.2, price*qty)',
  Fraction: "=price/SUM(price)",
  Text: 'f"{upper(customer)}: {price * qty:,.2f}"',
  Dates: "=EOMONTH(due, 1)",
  "A failed row": 'round(ship["kg"] / qty, 2)',
  "A typo": "prise * qty",
  Sandbox: 'initials = [word[0] for word in customer.split()]\n".".join(initials).upper()',
};
