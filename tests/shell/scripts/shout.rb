# A bolt that emits its input in capitals. It spreads its messages over several lines, which the protocol allows.
require 'json'

def tell(message)
  puts JSON.pretty_generate(message), 'end'
  $stdout.flush
end

$stdin.each_line("\nend\n", chomp: true) do |text|
  message = JSON.parse(text)
  next if message.is_a?(Array)

  if message['pidDir']
    File.write(File.join(message['pidDir'], Process.pid.to_s), '')
    tell(pid: Process.pid)
  elsif message['stream'] == '__heartbeat'
    tell(command: 'sync')
  else
    tell(command: 'emit', anchors: [message['id']], tuple: [message['tuple'][0].upcase])
    tell(command: 'ack', id: message['id'])
  end
end
