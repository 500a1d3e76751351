# Hashes: an inverted index with word counts, queried through an LRU cache.

class Dice
  def initialize(seed)
    @state = seed
  end

  def roll(sides)
    @state = @state * 48_271 % 2_147_483_647
    @state % sides
  end
end

class LruCache
  attr_reader :hits

  def initialize(capacity)
    @capacity = capacity
    @entries = {}
    @hits = 0
  end

  def fetch(key)
    if @entries.key?(key)
      @hits += 1
      return @entries[key] = @entries.delete(key)
    end
    @entries.shift if @entries.size >= @capacity
    @entries[key] = yield
  end
end

class Index
  attr_reader :frequencies

  def initialize
    @postings = Hash.new { |postings, word| postings[word] = Hash.new(0) }
    @frequencies = Hash.new(0)
  end

  def add(id, text)
    text.downcase.split(" ").each do |word|
      @postings[word][id] += 1
      @frequencies[word] += 1
    end
  end

  # The best document for the words, as [id, score].
  def search(words)
    scores = {}
    words.each do |word|
      next unless @postings.key?(word)

      weight = 1 + 1000 / @frequencies[word]
      @postings[word].each do |id, count|
        scores[id] = (scores[id] || 0) + count * weight
      end
    end
    scores.max_by { |id, score| score * 10_000 - id }
  end
end

SYLLABLES = %w[ka lo mi ren Tor va shu el dra pon ix um].freeze
dice = Dice.new(2024)
vocabulary = Array.new(2500) do
  Array.new(2 + dice.roll(3)) { SYLLABLES[dice.roll(SYLLABLES.size)] }.join
end
pick = ->(limit) { vocabulary[dice.roll(1 + dice.roll(limit))] }

index = Index.new
2000.times { |id| index.add(id, Array.new(60) { pick.call(2500) }.join(" ")) }

cache = LruCache.new(64)
total = 0
2000.times do
  words = [pick.call(20), pick.call(20)].map(&:downcase).sort
  id, score = cache.fetch(words) { index.search(words) }
  total += id + score
end

commonest = index.frequencies.sort_by { |word, count| [-count, word] }
commonest.first(3).each { |word, count| puts "#{word} #{count}" }
puts index.frequencies.size, cache.hits, total
