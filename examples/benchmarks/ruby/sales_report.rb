# Enumerable chains over Structs: filtering, grouping and ranking orders.

Item = Struct.new(:sku, :quantity, :price) do
  def amount = quantity * price
end

Order = Struct.new(:id, :customer, :region, :day, :status, :items) do
  def total = items.map(&:amount).inject(0, :+)
  def paid? = status == :paid
end

class Ledger
  include Enumerable

  def initialize(orders)
    @orders = orders
  end

  def each(&block)
    @orders.each(&block)
  end

  def revenue_by_region
    select(&:paid?).group_by(&:region).transform_values do |orders|
      orders.inject(0) { |sum, order| sum + order.total }
    end
  end

  def best_sellers(count)
    flat_map(&:items)
      .each_with_object(Hash.new(0)) { |item, sold| sold[item.sku] += item.quantity }
      .sort_by { |sku, quantity| [-quantity, sku] }
      .first(count)
      .map(&:first)
  end

  def best_week
    days = group_by(&:day).sort_by(&:first)
    takings = days.map { |_, orders| orders.map(&:total).reduce(:+) }
    takings.each_cons(7).map { |week| week.reduce(:+) }.max
  end

  def loyal_customers
    reject { |order| order.status == :refunded }
      .map(&:customer)
      .tally
      .count { |_, orders| orders >= 6 }
  end

  def bulk_share
    bulk, rest = partition { |order| order.items.any? { |item| item.quantity > 7 } }
    100 * bulk.size / (bulk.size + rest.size)
  end
end

REGIONS = %i[north south east west].freeze
STATUSES = %i[paid paid paid open refunded].freeze

def orders_for(month)
  (1..600).map do |id|
    mix = (id * 7919 + month * 104_729) % 10_007
    items = (0..mix % 4).map do |line|
      Item.new("sku-#{(mix + line * 13) % 40}", 1 + (mix + line) % 9, 150 + mix % 900)
    end
    Order.new(id, "customer-#{mix % 120}", REGIONS[mix / 7 % 4], 1 + mix % 28,
              STATUSES[mix / 3 % 5], items)
  end
end

reports = (1..60).map do |month|
  ledger = Ledger.new(orders_for(month))
  region, revenue = ledger.revenue_by_region.max_by { |_, amount| amount }
  [month, region, revenue, ledger.best_week, ledger.loyal_customers,
   ledger.bulk_share, *ledger.best_sellers(2)]
end
reports.each_slice(12) { |year| puts year.last.join(" ") }
puts reports.map { |report| report[2] + report[3] }.inject(:+)
