# A Kinesis stream of JSON, in folders by the hour of arrival. The region and credentials are AWS's standard settings.
source:
  kinesis:
    stream: ${STREAM}
sink:
  url: ${LAKE}
