# String building: a template engine and an HTML builder render invoices.

module Html
  ESCAPES = { "&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;" }

  def self.escape(text)
    escaped = "".dup
    text.each_char { |char| escaped << ESCAPES.fetch(char, char) }
    escaped
  end

  class Builder
    def initialize
      @lines = []
      @depth = 0
    end

    def tag(name, attributes = {})
      pairs = attributes.map { |key, value| " #{key}=\"#{value}\"" }
      line "<#{name}#{pairs.join}>"
      @depth += 1
      yield
      @depth -= 1
      line "</#{name}>"
    end

    def line(text)
      @lines << "  " * @depth + text
    end

    def to_s = @lines.join("\n")
  end
end

class Template
  def initialize(source)
    head, *rest = source.split("{{")
    @parts = rest.each_with_object([head]) do |chunk, parts|
      name, text = chunk.split("}}", 2)
      parts << name.strip.to_sym << text
    end
  end

  def render(values)
    @parts.map do |part|
      part.is_a?(Symbol) ? Html.escape(values[part].to_s) : part
    end.join
  end
end

def money(cents)
  whole, fraction = cents.divmod(100)
  groups = whole.to_s.reverse.chars.each_slice(3).map(&:join)
  "$#{groups.join(",").reverse}.#{fraction.to_s.rjust(2, "0")}"
end

def title_case(text)
  text.split(" ").map(&:capitalize).join(" ")
end

CUSTOMERS = ["north & south freight", "the <best> bakery", "harbour tools"]
PRODUCTS = ["steel bracket", "3\" hinge", "oak panel", "wire & clips", "primer"]
GREETING = Template.new("Dear {{ name }}, invoice {{ number }} is enclosed.")
ROW = Template.new("<td>{{ product }}</td><td>{{ count }} at {{ price }}</td>")

def invoice(number)
  page = Html::Builder.new
  customer = title_case(CUSTOMERS[number % CUSTOMERS.size])
  page.tag(:section, id: "invoice-#{number}", class: "invoice") do
    page.line GREETING.render(name: customer, number: format("%06d", number))
    page.tag(:table) do
      PRODUCTS.each_with_index do |product, index|
        price = money((number * 7919 + index * 104_729) % 900_000)
        page.tag(:tr, class: index % 2 == 0 ? "even" : "odd") do
          page.line ROW.render(product: product, count: index + 1, price: price)
        end
      end
    end
  end
  page.to_s
end

bytes = 0
1.upto(4500) { |number| bytes += invoice(number).bytesize }
puts invoice(42), bytes
