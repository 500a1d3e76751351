# Spreadsheet formulas: a tokenizer, a Pratt parser and a tree evaluator.

Token = Struct.new(:kind, :text)

class Tokenizer
  def initialize(source)
    @source = source
    @position = 0
  end

  def tokens
    result = []
    while (char = @source[@position])
      case char
      when " " then @position += 1
      when "0".."9"
        result << Token.new(:number, take { |c| c >= "0" && c <= "9" })
      when "a".."z"
        result << Token.new(:name, take { |c| c == "_" || c.between?("a", "z") })
      else
        result << Token.new(:symbol, char)
        @position += 1
      end
    end
    result << Token.new(:end, "")
  end

  private

  def take
    start = @position
    @position += 1 while @position < @source.size && yield(@source[@position])
    @source[start...@position]
  end
end

class Literal
  def initialize(value)
    @value = value
  end

  def evaluate(_cells) = @value
end

class Reference
  def initialize(name)
    @name = name
  end

  def evaluate(cells) = cells.fetch(@name)
end

class Binary
  def initialize(operator, left, right)
    @operator = operator
    @left = left
    @right = right
  end

  def evaluate(cells)
    left = @left.evaluate(cells)
    right = @right.evaluate(cells)
    case @operator
    when :+ then left + right
    when :- then left - right
    when :* then left * right
    when :/ then right.zero? ? 0 : left / right
    when :< then left < right ? 1 : 0
    end
  end
end

class Call
  def initialize(name, arguments)
    @name = name
    @arguments = arguments
  end

  def evaluate(cells)
    values = @arguments.map { |argument| argument.evaluate(cells) }
    case @name
    when "min" then values.min
    when "max" then values.max
    when "abs" then values.first.abs
    when "if" then values[0] != 0 ? values[1] : values[2]
    else raise ArgumentError, "unknown function #{@name}"
    end
  end
end

class Parser
  PRECEDENCE = { "<" => 1, "+" => 2, "-" => 2, "*" => 3, "/" => 3 }.freeze

  def initialize(source)
    @tokens = Tokenizer.new(source).tokens
  end

  def expression(floor = 0)
    left = primary
    while (level = PRECEDENCE[@tokens.first.text]) && level > floor
      left = Binary.new(@tokens.shift.text.to_sym, left, expression(level))
    end
    left
  end

  private

  def accept(text)
    @tokens.first.text == text && @tokens.shift
  end

  def primary
    return expression.tap { accept(")") } if accept("(")

    token = @tokens.shift
    return Literal.new(token.text.to_i) if token.kind == :number
    return Reference.new(token.text.to_sym) unless accept("(")

    arguments = [expression]
    arguments << expression while accept(",")
    accept(")")
    Call.new(token.text, arguments)
  end
end

FORMULAS = [
  "price * quantity - discount * (quantity / 10) + %d",
  "max(0, price - discount * 3, %d) * (100 + tax_rate) / 100",
  "if(quantity < %d, price * 2, min(price, discount * quantity)) + 17",
  "abs(price - %d) * abs(quantity - discount) + (tax_rate + 1) * (tax_rate - 1)"
].freeze

total = 0
3000.times do |sheet|
  tree = Parser.new(format(FORMULAS[sheet % 4], sheet % 97)).expression
  cells = { price: sheet % 500, quantity: 0, discount: 7, tax_rate: 19 }
  40.times do |row|
    cells[:quantity] = row
    total += tree.evaluate(cells)
  end
end
puts total
