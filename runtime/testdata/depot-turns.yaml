turns:
  count:
    - calls: [{name: stock_level, arguments: {depot: North}}]
    - North holds 4,210 pallets, worth $88,500.
