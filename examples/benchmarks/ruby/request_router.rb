# A web server's hook: parse a request, limit its rate, route it and answer.

class Request
  attr_reader :verb, :path, :query, :headers

  def initialize(text)
    first, *fields = text.split("\r\n")
    @verb, target, = first.split(" ")
    @path, query = target.split("?", 2)
    @query = (query || "").split("&").map { |pair| pair.split("=", 2) }.to_h
    @headers = {}
    fields.each do |field|
      name, _, value = field.partition(":")
      @headers[name.downcase] = value.strip
    end
  end
end

class Route
  attr_reader :handler

  def initialize(verb, pattern, handler)
    @verb = verb
    @segments = pattern.split("/")
    @handler = handler
  end

  def match(verb, segments)
    return unless verb == @verb && segments.size == @segments.size

    params = {}
    @segments.each_with_index do |expected, index|
      if expected.start_with?(":")
        params[expected[1..-1].to_sym] = segments[index]
      elsif expected != segments[index]
        return nil
      end
    end
    params
  end
end

class Router
  def initialize(&routes)
    @routes = []
    instance_eval(&routes)
  end

  %w[GET POST DELETE].each do |verb|
    define_method(verb.downcase) do |pattern, &handler|
      @routes << Route.new(verb, pattern, handler)
    end
  end

  def call(request)
    segments = request.path.split("/")
    @routes.each do |route|
      params = route.match(request.verb, segments)
      return [200, route.handler.call(params, request)] if params
    end
    [404, { error: "no route for #{request.path}" }]
  end
end

class RateLimit
  def initialize(app, burst)
    @app = app
    @burst = burst
    @used = Hash.new(0)
    @requests = 0
  end

  def call(request)
    @used.clear if (@requests += 1) % 500 == 0
    client = request.headers["x-forwarded-for"]
    (@used[client] += 1) > @burst ? [429, { retry: true }] : @app.call(request)
  end
end

def to_json(value)
  case value
  when Hash then "{#{value.map { |k, v| "\"#{k}\":#{to_json(v)}" }.join(",")}}"
  when Array then "[#{value.map { |item| to_json(item) }.join(",")}]"
  when String, Symbol then "\"#{value}\""
  when nil then "null"
  else value.to_s
  end
end

router = Router.new do
  get("/health") { { status: :ok } }
  get("/users/:id") { |params| { id: params[:id].to_i, roles: %w[read write] } }
  get "/users/:id/posts" do |params, request|
    count = request.query.fetch("limit", "2").to_i
    (1..count).map { |n| { id: n, author: params[:id], title: "Post #{n}" } }
  end
  post("/sessions") { |_, request| { agent: request.headers["user-agent"] } }
  delete("/sessions/:token") { |params| { deleted: params[:token], next: nil } }
end
app = RateLimit.new(router, 20)

TARGETS = ["GET /users/%d", "GET /users/%d/posts?limit=3&order=new", "GET /health?n=%d",
           "POST /sessions?user=%d", "DELETE /sessions/t%d", "GET /missing/%d",
           "GET /users/%d/posts"].freeze
statuses = Hash.new(0)
bytes = 0
35_000.times do |n|
  text = "#{format(TARGETS[n % 7], n)} HTTP/1.1\r\nHost: shop.example\r\n" \
         "User-Agent: reader/#{n % 3}\r\nX-Forwarded-For: 192.0.2.#{n * n % 47}\r\n"
  status, body = app.call(Request.new(text))
  json = to_json(body)
  statuses[status] += 1
  bytes += "HTTP/1.1 #{status}\r\nContent-Length: #{json.size}\r\n\r\n#{json}".size
end
statuses.sort.each { |status, count| puts "#{status}: #{count}" }
puts bytes
